import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { succeeds } from "../package/sources.mjs";
import { kubernetesTool, runTool } from "../rigs/kubernetes-tools.mjs";
import { needs, requireLinux } from "../rigs/requirements.mjs";
import { scratch } from "../rigs/scratch.mjs";
import { objectsOfOtel, startTutorialCluster } from "./cluster-tutorial.mjs";
import { pinned, Tutorial } from "./tutorial.mjs";

function prepare() {
  requireLinux();
  for (const name of ["kube-apiserver", "flux"]) kubernetesTool(name);
}

/** The two things of `flux install` that the page uses and the rig lacks. */
async function installKustomizations(cluster) {
  const all = await runTool("flux", ["install", "--export", "--components=kustomize-controller"]);
  const wanted = all.split(/^---\n/m).filter((text) => /^kind: (Namespace|CustomResourceDefinition)$/m.test(text));
  await cluster.apply(wanted.join("---\n"));
}

const GIT_ENV = {
  GIT_CONFIG_GLOBAL: join(scratch({ config: "[user]\nname = test\nemail = test@example.com\n" }), "config"),
  GIT_CONFIG_NOSYSTEM: "true",
};

/** The repository of `flux bootstrap`, and the reader's clone of it. Gives a function that checks out what is pushed. */
async function bootstrapRepository(tutorial) {
  const git = (...args) => succeeds("git", args, { env: GIT_ENV });
  const [origin, clone] = [scratch(), join(tutorial.folder, "../gitops")];
  await git("init", "--bare", origin);
  await git("clone", origin, clone);
  mkdirSync(join(clone, "clusters/my-cluster"), { recursive: true });
  return async () => {
    const pushed = scratch();
    await git("clone", origin, pushed);
    return pushed;
  };
}

test("the cdk8s tutorial works as it is written", needs(prepare), async (t) => {
  const { cluster, env } = await startTutorialCluster(t);
  await installKustomizations(cluster);
  const substitutions = [pinned("cdk8s", "constructs", "tsx")];
  const tutorial = new Tutorial("cdk8s", { env: { ...env, ...GIT_ENV }, substitutions });
  const checkOut = await bootstrapRepository(tutorial);

  await tutorial.follow({ until: "kubectl delete" });
  assert.equal((await objectsOfOtel(cluster)).length, 4);

  // Flux's command does with the page's Kustomization what its controller would, and reads the key from the cluster.
  const pushed = await checkOut();
  await cluster.apply(readFileSync(join(pushed, "clusters/my-cluster/agents.yaml"), "utf8"));
  const build = ["build", "kustomization", "agents", "--path=dist", "--strict-substitute"];
  const options = { cwd: pushed, env };
  assert.match(readFileSync(join(pushed, "dist/agents.k8s.yaml"), "utf8"), /api-key: .*\$\{OTLP_API_KEY\}/);
  assert.match(await runTool("flux", build, options), /api-key: '?example-key/);

  await tutorial.follow();
  assert.deepEqual(readdirSync(await checkOut()), [".git"]);
  assert.deepEqual(await objectsOfOtel(cluster), []);
});
