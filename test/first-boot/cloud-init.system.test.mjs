// A machine boots with Debian's cloud-init, and our user data.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { prepareReleases, startReleaseServer } from "../catalog/hosts/releases.mjs";
import { MachineHost, ROOT } from "../host/accounts/machine-host.mjs";
import { definitionOf, file } from "../host/suite/definitions.mjs";
import { prepareCloudMachine, startCloudMachine } from "../rigs/cloud-init.mjs";
import { freePort } from "../rigs/processes.mjs";
import { pulumiProgram, pulumiProject, pulumiStack } from "../rigs/pulumi.mjs";
import { needs } from "../rigs/requirements.mjs";
import { scratch } from "../rigs/scratch.mjs";
import { userData } from "./machine.mjs";

const SECRET = "hunter2-s3cret";
const OWN_CONFIG = `#cloud-config
write_files:
  - { path: /etc/motd.mine, permissions: "0640", content: mine }
runcmd:
  - ls ${ROOT} >/run/before 2>&1 || true
`;

const prepare = () => [prepareCloudMachine(), prepareReleases("node-exporter")];

describe("a new machine", needs(prepare), () => {
  let machine;
  let releases;
  let values;
  let nodeArguments;

  before(async () => {
    releases = await startReleaseServer();
    releases.add("node-exporter");
    values = { mirror: `${releases.url}/prometheus/node_exporter/releases/download`, port: await freePort() };
    const folder = scratch({ "values.json": JSON.stringify(values), "own.yaml": OWN_CONFIG });
    nodeArguments = ["catalog:node-exporter", "--values", join(folder, "values.json"), "--plain-http"];
    const text = await userData(...nodeArguments, "--id", "node", "--cloud-config", join(folder, "own.yaml"));
    machine = await startCloudMachine(text);
  });
  after(() => Promise.all([machine?.stop(), releases?.stop()]));

  test("cloud-init installs a catalogue exporter", async (t) => {
    const host = new MachineHost(machine);
    const result = JSON.parse(await host.there("cat /run/cloud-init/result.json")).v1;
    const log = await host.there("cat /var/log/cloud-init-output.log");
    assert.deepEqual(result.errors, [], log);
    assert.match(result.datasource, /^DataSourceNoCloud/);
    assert.match(log, /agent-constructs: node: is installed/);
    assert.match(await (await fetch(`http://127.0.0.1:${values.port}/metrics`)).text(), /node_exporter_build_info/);
    const { healthy, drift, units } = await host.status("node");
    assert.deepEqual([healthy, drift], [true, []]);

    await t.test("after the user's own cloud-config, and cloud-init's schema accepts the two", async () => {
      assert.deepEqual(await host.access("/etc/motd.mine"), ["root:root 640"]);
      assert.match(await host.there("cat /run/before"), /No such file/);
      const verdict = await host.there("cloud-init schema --config-file /var/lib/cloud/seed/nocloud/user-data");
      assert.match(verdict, /^Valid cloud-config/);
    });
    await t.test("plan finds no change, and a second run makes none", async () => {
      const plan = await host.run("plan", "node", ...nodeArguments, "--check");
      assert.deepEqual([plan.status, plan.json.actions], [0, []]);
      const snapshot = () => host.there(`find ${ROOT} -printf '%p %i %C@\\n'`);
      const earlier = await snapshot();
      const again = await machine.shell("sh /var/lib/cloud/agent-constructs-node.sh");
      assert.deepEqual([again.status, again.stdout], [0, "agent-constructs: node: is installed already\n"]);
      assert.equal(await snapshot(), earlier);
    });
    await t.test("a stack gives the same user data, and adopts it with no restart", needs(pulumiProgram), async () => {
      const connection = { host: "machine", user: "root", configFile: machine.config };
      const small = definitionOf({ platform: "linux" }, { filesystem: { config: file("x") } });
      const program = `const { AgentType } = require("agent-constructs");
        const { HostAgent, cloudInit } = require("agent-constructs/pulumi");
        const pulumi = require("@pulumi/pulumi");
        const values = pulumi.output(${JSON.stringify(values)});
        const node = { type: AgentType.fromFile("catalog:node-exporter"), values, registry: { plainHttp: true } };
        exports.userData = cloudInit({ node }, { cloudConfig: ${JSON.stringify(OWN_CONFIG)} });
        const files = { key: pulumi.secret("${SECRET}") };
        const small = { type: AgentType.fromYaml(${JSON.stringify(small.text)}), files };
        exports.secret = cloudInit({ small }, { allowSecrets: !process.env.REFUSE });
        new HostAgent("node", { ...node, adopt: true, connection: ${JSON.stringify(connection)} });`;
      const stack = await pulumiStack(pulumiProject({ "index.js": program }));
      await stack.up();
      assert.equal(stack.outputs().userData.trim(), await host.there("cat /var/lib/cloud/seed/nocloud/user-data"));
      const adopted = await host.status("node");
      assert.deepEqual([adopted.stack, adopted.drift], ["organization/project/test", []]);
      assert.equal(adopted.units[0].pid, units[0].pid);

      assert.ok(stack.outputs().secret.ciphertext);
      assert.match(await stack.fails(["preview"], { env: { REFUSE: "1" } }), /would hold secrets:\s+"small": files/);
      assert.ok(!stack.transcript.includes(SECRET));
    });
  });
});
