// What needs no cluster. The rest is in test/constructs/kubernetes/cluster.system.test.mjs.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { certificates, fakeProxy, reply, serve } from "../registry/fake-registry.mjs";
import { noCluster } from "../rigs/kubernetes-tools.mjs";
import { cli, freePort } from "../rigs/processes.mjs";
import { scratch } from "../rigs/scratch.mjs";

const status = (args, env) => cli(["status", ...args], { env: { ...noCluster, ...env } });

test("flags of one kind of target are wrong usage with the other", async () => {
  for (const args of [
    ["--kubernetes", "--ssh", "h"],
    ["--context", "a"],
    ["--kubernetes", "--wait", "soon"],
    ["--kubernetes", "--id", "a,b"],
  ]) {
    assert.equal((await status(args)).status, 2, args.join(" "));
  }
});

test("a missing or damaged kubeconfig is named, and not quoted", async () => {
  const folder = scratch({ damaged: "users:\n- token: canary\n  - : [" });
  const missing = await status(["--kubernetes"], { KUBECONFIG: "" });
  assert.match(missing.stderr, /^error invalid-kubeconfig: there is no kubeconfig at .*\.kube.config/);
  const damaged = await status(["--kubernetes", "--kubeconfig", join(folder, "damaged")]);
  assert.match(damaged.stderr, /damaged cannot be read/);
  assert.doesNotMatch(damaged.stderr, /canary/);
  assert.deepEqual([missing.status, damaged.status], [1, 1]);
});

test("of several kubeconfigs the first wins, and a cluster that is down ends a wait with exit 1", async () => {
  const ports = [await freePort(), await freePort()];
  const config = (port) =>
    JSON.stringify({
      "current-context": "a",
      clusters: [{ name: "a", cluster: { server: `https://127.0.0.1:${port}` } }],
      contexts: [{ name: "a", context: { cluster: "a" } }],
    });
  const folder = scratch({ first: config(ports[0]), second: config(ports[1]) });
  const KUBECONFIG = ["absent", "first", "second"].map((file) => join(folder, file)).join(":");
  const down = await status(["--kubernetes", "--wait", "1s", "--format", "json"], { KUBECONFIG });
  assert.equal(down.status, 1);
  assert.match(JSON.parse(down.stdout).error.message, new RegExp(`:${ports[0]} cannot be reached`));
  assert.match((await status(["--kubernetes", "--context", "b"], { KUBECONFIG })).stderr, /context "b".*it has: a/);
});

test("goes through HTTPS_PROXY as kubectl does: not to this machine itself", async (t) => {
  const { caFile, tls } = certificates("cluster.invalid");
  const cluster = await serve(t, (_, response) => reply(response, 404), tls);
  const proxy = await fakeProxy(t, cluster);
  async function tunnelsTo(server) {
    const config = {
      "current-context": "a",
      clusters: [{ name: "a", cluster: { server, "certificate-authority": caFile } }],
      contexts: [{ name: "a", context: { cluster: "a" } }],
    };
    const KUBECONFIG = join(scratch({ config: JSON.stringify(config) }), "config");
    const { stderr } = await status(["--kubernetes"], {
      KUBECONFIG,
      https_proxy: proxy.url,
      no_proxy: "other.invalid",
    });
    assert.match(stderr, /agent-not-in-cluster/);
    return [...new Set(proxy.requests.splice(0).map(({ url }) => url))];
  }
  assert.deepEqual(await tunnelsTo("https://cluster.invalid"), ["cluster.invalid:443"]);
  assert.deepEqual(await tunnelsTo(cluster.url), []);
});
