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
/** The oldest peers that package.json allows. That cdk8s brings an older `yaml` too. */
const oldest = (name) => join(npmTools("cdk8s@2.68.0", "constructs@10.0.0"), name);

const program = `
const { AgentType } = require("agent-constructs");
const { KubernetesAgent, fluxVariable } = require("agent-constructs/cdk8s");
const { App, Chart, Testing } = require("cdk8s");
const app = new App();
const type = AgentType.fromFile(${JSON.stringify(exporterFile)});
const values = { modules: { a: fluxVariable("A"), b: null } };
const chart = new Chart(app, "agents");
const annotations = { misread: "0o777" };
new KubernetesAgent(chart, "probe", { type, values, annotations, rollOnChange: true, createNamespaces: true });
require("node:assert").deepStrictEqual(Testing.synth(chart), require("yaml").parseAllDocuments(app.synthYaml()).map((it) => it.toJS()));
app.synth();
`;

/** Synthesises with the oldest of each package in `old`, at the path under node_modules that is its key. */
async function synthWith(old = {}) {
  const outer = scratch({ "app/main.js": program, "app/cdk8s.yaml": `app: '"${process.execPath}" main.js'\n` });
  const modules = join(outer, "app/node_modules");
  symlinkSync(join(projectRoot, "node_modules"), join(outer, "node_modules"));
  for (const part of ["package.json", "lib"])
    cpSync(join(projectRoot, part), join(modules, "agent-constructs", part), { recursive: true });
  if (!old.cdk8s) cpSync(join(projectRoot, "node_modules/cdk8s"), join(modules, "cdk8s"), { recursive: true });
  for (const [path, name] of Object.entries(old)) cpSync(oldest(name), join(modules, path), { recursive: true });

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
  needs(() => [cdk8sCli(), oldest("cdk8s")]),
  () => {
    test("writes the same bytes on every run, also with the oldest cdk8s, or an older copy of constructs in the tree", async () => {
      const expected = await synthWith();
      assert.match(expected, /misread: ["']0o777/);
      assert.match(expected, /a: '\$\{A\}'\n +b: null\n.*config-checksum/s);
      for (const old of [
        { cdk8s: "cdk8s", "cdk8s/node_modules/constructs": "constructs" },
        { "agent-constructs/node_modules/constructs": "constructs" },
      ]) {
        assert.equal(await synthWith(old), expected, Object.keys(old).join());
      }
    });
  },
);
