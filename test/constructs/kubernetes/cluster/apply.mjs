import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import pulumi from "@pulumi/pulumi";
import { KubernetesAgent } from "agent-constructs/cdk8s";
import { KubernetesAgent as PulumiAgent } from "agent-constructs/pulumi/kubernetes";
import fc from "fast-check";
import { require as requireTypeScript } from "tsx/cjs/api";
import { projectRoot } from "../../../../scripts/project.mjs";
import {
  awkward,
  collector,
  exampleFolder,
  exporter,
  inlineRelease,
  readManifests,
  synth,
  typeOf,
} from "../../../rigs/kubernetes-agents.mjs";
import { runProgram } from "../../../rigs/kubernetes-mocks.mjs";
import { run } from "../../../rigs/processes.mjs";
import { scratch } from "../../../rigs/scratch.mjs";

const KINDS = "helmreleases,helmrepositories,secrets,configmaps,deployments,services";

/** The text that cdk8s writes for sub-agents, given by id, in a namespace of their own. */
function manifests(namespace, agents) {
  const placement = { namespace, agentsNamespace: namespace, createNamespaces: true };
  return synth((chart) => {
    for (const [id, props] of Object.entries(agents)) new KubernetesAgent(chart, id, { ...props, ...placement });
  }).text;
}

export function applyTests(cluster) {
  /** What shows a write. A first re-apply moves a custom resource's resourceVersion, as the server stores a default. */
  async function versions(namespace) {
    const { items } = await cluster.get("-n", namespace, KINDS);
    const versionOf = ({ uid, generation, resourceVersion }) => `${uid} ${generation ?? resourceVersion}`;
    return Object.fromEntries(items.map(({ kind, metadata }) => [`${kind}/${metadata.name}`, versionOf(metadata)]));
  }

  async function changedBy(namespace, apply) {
    const earlier = await versions(namespace);
    await apply();
    const later = await versions(namespace);
    return Object.keys({ ...earlier, ...later })
      .filter((key) => earlier[key] !== later[key])
      .sort();
  }

  test("the cdk8s example passes strict server-side apply, and then shows no difference", async () => {
    const CDK8S_OUTDIR = scratch();
    const example = await run(process.execPath, ["--import=tsx", join(exampleFolder, "main.ts")], {
      cwd: projectRoot,
      env: { CDK8S_OUTDIR },
    });
    assert.deepEqual([example.status, example.stderr], [0, ""]);
    const applied = await cluster.apply(readManifests(CDK8S_OUTDIR));
    assert.equal(applied.match(/serverside-applied/g).length, 8);
    assert.equal(await cluster.kubectl(["diff", "--server-side", "-f", CDK8S_OUTDIR]), "");
  });

  test("so does the Pulumi example", async () => {
    pulumi.runtime.setConfig("project:otlpApiKey", "canary");
    const { objects } = await runProgram(async () => {
      const { release, exporterService } = requireTypeScript(join(exampleFolder, "pulumi/index.ts"), import.meta.url);
      assert.deepEqual(await pulumi.all([release, exporterService]).promise(), ["otel", "blackbox"]);
      return [];
    });
    assert.equal((await cluster.apply(objects, "--dry-run=server")).match(/serverside-applied/g).length, 8);
  });

  test("a second apply changes nothing, and a changed value only its objects", async () => {
    const apply = (otel, probe) => () =>
      cluster.apply(manifests("change", { otel: collector(otel), probe: exporter(probe) }));
    const mode = { values: { mode: "daemonset" } };
    const modules = { values: { modules: { tcp: { prober: "tcp" } } } };
    await apply()();
    assert.deepEqual(await changedBy("change", apply()), []);
    assert.deepEqual(await changedBy("change", apply(mode)), ["Secret/otel-values"]);
    assert.deepEqual(await changedBy("change", apply(mode, modules)), ["ConfigMap/probe"]);
    await apply(mode, { ...modules, rollOnChange: true })();
    assert.deepEqual(await changedBy("change", apply(mode, { rollOnChange: true })), [
      "ConfigMap/probe",
      "Deployment/probe",
    ]);
  });

  test("removing a sub-agent by its labels, or by pruning, leaves its neighbours", async () => {
    await cluster.apply(manifests("remove", { a: collector(), b: exporter(), c: exporter() }));
    await cluster.kubectl(["create", "configmap", "foreign", "-n", "remove"]);
    const selector = "app.kubernetes.io/managed-by=agent-constructs";
    const remove = () =>
      cluster.kubectl(["delete", KINDS, "-n", "remove", "-l", `${selector},agent-constructs/agent-id=a`]);
    assert.deepEqual(await changedBy("remove", remove), ["HelmRelease/a", "HelmRepository/a", "Secret/a-values"]);

    const kinds = ["core/v1/ConfigMap", "core/v1/Service", "apps/v1/Deployment"].map(
      (kind) => `--prune-allowlist=${kind}`,
    );
    const clientSide = (agents, ...flags) =>
      cluster.kubectl(["apply", "-f", "-", ...flags], manifests("remove", agents));
    await clientSide({ b: exporter(), c: exporter() });
    const prune = () => clientSide({ c: exporter() }, "--prune", "-l", selector, ...kinds);
    assert.deepEqual(await changedBy("remove", prune), ["ConfigMap/b", "Deployment/b", "Service/b"]);
    assert.deepEqual(Object.keys(await versions("remove")).sort(), [
      "ConfigMap/c",
      "ConfigMap/foreign",
      "Deployment/c",
      "Service/c",
    ]);
  });

  test("kubectl reads from cdk8s's bytes the nulls, keys and text that the user gave", async () => {
    const unit = fc.constantFrom(..."01789.eExXoObB_+-:~=<yYnN #'\"\\\n\r\t\u0085\u00a0\u2028\ufeff\u007f%@`|>é");
    const texts = fc.sample(fc.string({ unit, maxLength: 5 }), { seed: 6, numRuns: 2000 });
    const lines = fc.sample(fc.string({ unit: fc.constantFrom(" ", "\t", "\n", "#", "---", "some long words") }), {
      seed: 6,
      numRuns: 500,
    });
    const values = { ...awkward, lines, random: Object.fromEntries(texts.map((text) => [text, text])) };
    const withValues = (id, values) => manifests(id, { [id]: { type: typeOf(inlineRelease), values: { values } } });
    const storedValues = async (id) => (await cluster.get("-n", id, `helmrelease/${id}`)).spec.values;
    // Created, not applied: for an apply the server reads kubectl's JSON as YAML, which bars some control characters.
    await cluster.kubectl(["create", "-f", "-"], withValues("awkward", values));
    assert.deepEqual(await storedValues("awkward"), values);
    await cluster.apply(withValues("nulls", awkward.protocols));
    assert.deepEqual(await storedValues("nulls"), awkward.protocols);
  });

  test("what Pulumi registers is accepted, and a change of the values alone outdates the release's Ready", async () => {
    const stored = async (object) => JSON.parse(await cluster.apply([object], "-o", "json")).metadata;
    const placement = { namespace: "pulumi", agentsNamespace: "pulumi", createNamespaces: true, rollOnChange: true };
    const up = (key) => () =>
      runProgram(
        () => [
          new PulumiAgent(
            "otel",
            collector({ ...placement, rollOnChange: false, env: { OTLP_API_KEY: pulumi.secret(key) } }),
          ),
          new PulumiAgent("probe", exporter(placement)),
        ],
        { stored },
      );
    // Pulumi's plugin takes its test of "condition=" from kubectl.
    const wait = () =>
      cluster.kubectl(["wait", "-n", "pulumi", "helmrelease/otel", "--for=condition=Ready", "--timeout=0"]);
    const ready = {
      type: "Ready",
      status: "True",
      reason: "Done",
      message: "",
      lastTransitionTime: "2030-01-01T00:00:00Z",
    };

    await up("a")();
    await cluster.setStatus("pulumi", "helmrelease/otel", { conditions: [{ ...ready, observedGeneration: 1 }] });
    assert.deepEqual(await changedBy("pulumi", up("a")), []);
    await wait();
    assert.deepEqual(await changedBy("pulumi", up("b")), ["HelmRelease/otel", "Secret/otel-values"]);
    await assert.rejects(wait(), /condition not met/);
  });
}
