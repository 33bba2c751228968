// The real `cdk8s synth`, in a project that has its own copies of the package and its peers.
import assert from "node:assert/strict";
import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { projectRoot } from "../../../scripts/project.mjs";
import { npmTools } from "../../../scripts/tools/npm.mjs";
import { exporterFile, readManifests } from "../../rigs/kubernetes-agents.mjs";
import { run } from "../../rigs/processes.mjs";
import { needs } from "../../rigs/requirements.mjs";
import { scratch } from "../../rigs/scratch.mjs";

const cdk8sCli = () => join(npmTools("cdk8s-cli@2.207.60"), "cdk8s-cli/bin/cdk8s");
const oldConstructs = () => join(npmTools("constructs@10.0.0"), "constructs");

const program = `
const { AgentType } = require("agent-constructs");
const { KubernetesAgent, fluxVariable } = require("agent-constructs/cdk8s");
const { App, Chart } = require("cdk8s");
const app = new App();
const type = AgentType.fromFile(${JSON.stringify(exporterFile)});
const values = { modules: { a: fluxVariable("A"), b: null } };
new KubernetesAgent(new Chart(app, "agents"), "probe", { type, values, rollOnChange: true, createNamespaces: true });
app.synth();
`;

/** Synthesises with constructs 10.0.0 in the node_modules of `holder`, if one is given. */
async function synthWithOldCopyIn(holder) {
  const outer = scratch({ "app/main.js": program, "app/cdk8s.yaml": `app: '"${process.execPath}" main.js'\n` });
  const modules = join(outer, "app/node_modules");
  symlinkSync(join(projectRoot, "node_modules"), join(outer, "node_modules"));
  for (const part of ["package.json", "lib"])
    cpSync(join(projectRoot, part), join(modules, "agent-constructs", part), { recursive: true });
  cpSync(join(projectRoot, "node_modules/cdk8s"), join(modules, "cdk8s"), { recursive: true });
  if (holder) cpSync(oldConstructs(), join(modules, holder, "node_modules/constructs"), { recursive: true });

  const env = { HOME: outer, CDK8S_CHECK_UPGRADE: "false" };
  const result = await run(process.execPath, [cdk8sCli(), "synth", "--check-upgrade=false"], {
    cwd: join(outer, "app"),
    env,
  });
  assert.equal(result.status, 0, result.stdout + result.stderr);
  assert.equal(readdirSync(join(outer, "app/dist")).length, 1);
  return readManifests(join(outer, "app/dist"));
}

describe(
  "cdk8s synth",
  needs(() => [cdk8sCli(), oldConstructs()]),
  () => {
    test("writes the same bytes on every run, also with an older copy of constructs in the tree", async () => {
      const expected = await synthWithOldCopyIn();
      assert.match(expected, /a: '\$\{A\}'\n +b: null\n.*config-checksum/s);
      for (const holder of ["cdk8s", "agent-constructs"])
        assert.equal(await synthWithOldCopyIn(holder), expected, holder);
    });
  },
);
