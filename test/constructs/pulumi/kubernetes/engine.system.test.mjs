// What mocks cannot show: the real engine's order, transforms, previews and state. The plugin is a stand-in.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { projectRoot } from "../../../../scripts/project.mjs";
import { localPulumi } from "../../../../scripts/tools/pulumi.mjs";
import { collectorFile } from "../../../rigs/kubernetes-agents.mjs";
import { pulumiProgram, pulumiProject, pulumiStack } from "../../../rigs/pulumi.mjs";
import { needs } from "../../../rigs/requirements.mjs";
import { scratch } from "../../../rigs/scratch.mjs";

const program = `
const { core } = require("@pulumi/kubernetes");
const pulumi = require("@pulumi/pulumi");
const { AgentType } = require("agent-constructs");
const { KubernetesAgent } = require("agent-constructs/pulumi/kubernetes");

const { AGENTS, KEY, MODE, HELM_API = "v2" } = process.env;
const text = require("node:fs").readFileSync(${JSON.stringify(collectorFile)}, "utf8");
const type = AgentType.fromYaml(text.replace("helm.toolkit.fluxcd.io/v2", "helm.toolkit.fluxcd.io/" + HELM_API));
const gateway = new core.v1.Service("gateway", { metadata: { name: "gateway" } });
const suspend = ({ props, opts }) =>
  props.kind === "HelmRelease" ? { props: { ...props, spec: { ...props.spec, suspend: true } }, opts } : undefined;
for (const name of AGENTS.split(",")) {
  const values = { chart_version: "1.0.0", endpoint: gateway.id, mode: MODE };
  const env = { OTLP_API_KEY: pulumi.secret(KEY) };
  new KubernetesAgent(name, { type, values, env, createNamespaces: true }, { transforms: [suspend] });
}
`;

test("a sub-agent's life on the real engine", needs(pulumiProgram), async () => {
  const plugins = scratch();
  const launcher = `#!/bin/sh\nexec node "${join(projectRoot, "test/rigs/kubernetes-plugin.mjs")}" "$@"\n`;
  writeFileSync(join(plugins, "pulumi-resource-kubernetes"), launcher, { mode: 0o755 });
  const OPERATIONS_LOG = join(plugins, "log");
  const PATH = plugins + delimiter + localPulumi(plugins).env.PATH;
  const env = { PATH, OPERATIONS_LOG, AGENTS: "a,b", KEY: "canary-1", HELM_API: "v2beta2" };
  const stack = await pulumiStack(pulumiProject({ "index.js": program }), { env });
  async function operationsOf(command) {
    writeFileSync(OPERATIONS_LOG, "");
    await command();
    return readFileSync(OPERATIONS_LOG, "utf8").trim().split("\n");
  }
  const assertOrder = (operations, ...expected) =>
    assert.deepEqual(
      operations.filter((operation) => expected.includes(operation)),
      expected,
    );

  const refused = await stack.fails(["preview"], { env: { MODE: "sidecar", AGENTS: "a" } });
  assert.equal(refused.split("Diagnostics:")[1].match(/a: .*mode.*sidecar/g).length, 1, refused);
  assert.doesNotMatch(refused, /^\s+at .*:\d+/m);
  const preview = await stack.preview();
  for (const name of ["a/repository", "a/values", "a/release", "agent-constructs/agents"])
    assert.ok(preview.includes(`::${name}]`), name);

  const created = await operationsOf(stack.up);
  assertOrder(created, "create agent-constructs/agent-control", "create a/values", "create a/release");
  const releases = stack.resources("kubernetes:helm.toolkit.fluxcd.io/v2beta2:HelmRelease");
  assert.deepEqual(
    releases.map(({ inputs }) => inputs.spec.suspend),
    [true, true],
  );

  // The sub-agent that first asked for the namespaces goes, and the other's release moves to a new API version.
  // Its Secret is replaced, which must not take the release with it.
  Object.assign(stack.env, { AGENTS: "b", KEY: "canary-2", HELM_API: "v2" });
  const changed = await operationsOf(stack.up);
  assert.deepEqual(changed.toSorted(), [
    "create b/values",
    "delete a/release",
    "delete a/repository",
    "delete a/values",
    "delete b/values",
    "update b/release",
  ]);
  assertOrder(changed, "delete b/values", "create b/values", "update b/release");
  assert.doesNotMatch(stack.stateText() + stack.transcript, /canary/);

  const deleted = await operationsOf(stack.destroy);
  assert.deepEqual(deleted.toSorted(), [
    "delete b/release",
    "delete b/repository",
    "delete b/values",
    "delete gateway",
  ]);
  assert.equal(deleted[0], "delete b/release");
});
