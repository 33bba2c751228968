// `status` of many hosts. One sshd plays them, each with a root of its own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { probeFile, probeRoot, publishProbe } from "../provider/probe.mjs";
import { newStack } from "../provider/project.mjs";
import { cli, cliPath, freePort, run } from "../rigs/processes.mjs";
import { pulumiProgram } from "../rigs/pulumi.mjs";
import { needs } from "../rigs/requirements.mjs";
import { scratch, writeFiles } from "../rigs/scratch.mjs";
import { newKey, sshConfig } from "../rigs/ssh-keys.mjs";
import { prepareSshd, startSshd } from "../rigs/sshd.mjs";

const verdictsIn = (stdout) => JSON.parse(stdout).agents.map(({ host, verdict }) => `${host} ${verdict}`);
const makeSick = (root) => writeFileSync(root.path("health.yaml"), root.read("health.yaml").replace("true", "false"));
const makeDrift = (root) => appendFileSync(root.path("probe.conf"), "# edited\n");

test("flags that do not fit together are wrong usage", async () => {
  for (const [line, complaint] of [
    ["--inventory a --ssh b", /cannot be used with/],
    ["--stack a --sudo", /cannot be used with|needs --ssh/],
    ["--stack a --kubernetes", /cannot be used with/],
    ["--stack=", /--stack is empty/],
    ["--ssh a --ssh b --limit a", /--limit needs/],
    ["--parallel 2", /--parallel needs/],
    ["--inventory a --parallel 0", /whole number/],
  ]) {
    const { status, stderr } = await cli(["status", ...line.split(" ")]);
    assert.deepEqual([status, complaint.test(stderr)], [2, true], stderr);
  }
});

describe("status of a fleet", needs(prepareSshd), () => {
  const roots = Object.fromEntries(["good", "sick", "edited"].map((name) => [name, probeRoot({ after })]));
  let [sshd, config, inventory, registry, closedPort] = [];
  const status = (...args) => cli(["status", "--ssh-config", config, ...args]);

  before(async () => {
    // Alone, so that `after` can stop it whatever else fails.
    sshd = await startSshd();
    [{ location: registry }, closedPort] = await Promise.all([publishProbe(), freePort()]);
    config = sshConfig("HostName 127.0.0.1", `[127.0.0.1]:${sshd.port} ${sshd.hostKey.publicKey}\n`).file;
    const apply = ["apply", probeFile, "--id", "probe", "--registry", registry, "--supervisor", "standalone"];
    for (const applied of await Promise.all(Object.values(roots).map(({ root }) => cli([...apply, "--root", root])))) {
      assert.equal(applied.status, 0, applied.stderr);
    }
    makeSick(roots.sick);
    makeDrift(roots.edited);
    const text = `
      [fine]
      good
      here ansible_connection=local
      [bad]
      edited agent_constructs_root=${roots.edited.root}
      sick agent_constructs_root=${roots.sick.root}
      bare agent_constructs_root=${scratch()}
      locked ansible_private_key_file=${newKey().file} ansible_password=canary
      odd ansible_connection=winrm
      down ansible_port=${closedPort}
      [all:vars]
      ansible_port=${sshd.port}
      ansible_user=admin
      ansible_become=true
      ansible_private_key_file=${sshd.key.file}`;
    inventory = ["--inventory", join(scratch({ hosts: text }), "hosts"), "--root", roots.good.root];
  });
  after(() => sshd?.stop());

  test("has a row for each sub-agent, the bad ones first, and no bad host hides another", async () => {
    const { status: exit, stdout, stderr } = await status(...inventory);
    const [table, problems, counts] = stdout.split("\n\n");
    assert.deepEqual(
      table.split("\n").map((line) => line.split(/ +/).slice(0, 4).join(" ")),
      [
        "HOST ID STATUS VERSION",
        "down - silent -",
        "locked - error -",
        "odd - error -",
        "bare - missing -",
        "sick probe unhealthy 1.0.0",
        "edited probe drifted 1.0.0",
        "good probe healthy 1.0.0",
        "here probe healthy 1.0.0",
      ],
      stderr,
    );
    assert.match(problems, /^down: unreachable: [^\n(]*\nlocked: login-refused: .*\nodd: invalid-inventory: /);
    assert.match(problems, /^probe on edited: .*probe.conf was edited$/m);
    assert.equal(counts, "8 hosts: 1 silent, 2 error, 1 missing, 1 unhealthy, 1 drifted, 2 healthy\n");
    assert.match(stderr, /^(\[[1-8]\/8\] \w+: \w+\n){8}$/);
    assert.deepEqual([exit, (stdout + stderr).includes("canary")], [1, false]);
  });

  test("exits with 0 only if all that the limit leaves is healthy, and logs in once to each host", async () => {
    const [logins, sessions] = [sshd.logins(), sshd.sessions()];
    const fine = await status(...inventory, "--limit", "fine", "--format", "json");
    const { healthy, counts, agents } = JSON.parse(fine.stdout);
    assert.deepEqual([fine.status, healthy, counts.healthy, sshd.logins() - logins], [0, true, 2, 1]);
    assert.equal(sshd.sessions() - sessions, 1);
    assert.deepEqual([agents[0].agentId, agents[0].units[0].pid], ["probe", roots.good.pid()]);

    const other = await status(...inventory, "--limit", "good", "--id", "other", "--format", "json");
    assert.deepEqual([other.status, verdictsIn(other.stdout)], [1, ["good missing"]]);
    const none = await status(...inventory, "--limit", "fine:&bad", "--format", "json");
    assert.deepEqual([none.status, JSON.parse(none.stdout).error.code], [1, "invalid-setting"]);
  });

  test("a root on this machine may be relative", async () => {
    const args = ["status", ...inventory.slice(0, 2), "--limit", "here", "--root", ".", "--format", "json"];
    const { stdout } = await cli(args, { cwd: roots.good.root });
    assert.deepEqual(verdictsIn(stdout), ["here healthy"]);
  });

  test("takes several --ssh, and gives up on a host that hangs so that the next gets its turn", async (t) => {
    const mute = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
    await once(mute, "listening");
    t.after(() => mute.close());
    const ssh = (...hosts) => hosts.flatMap((host) => ["--ssh", host]);
    const flags = ["--ssh-key", sshd.key.file, "--root", roots.good.root, "--format", "json"];
    const [one, two, hung] = [`a:${sshd.port}`, `b:${sshd.port}`, `c:${mute.address().port}`];
    const both = await status(...ssh(one, two), ...flags);
    assert.deepEqual([both.status, verdictsIn(both.stdout)], [0, [`${one} healthy`, `${two} healthy`]]);

    const late = await status(...ssh(hung, "no:such:form!"), ...flags, "--parallel", "1", "--timeout", "300ms");
    assert.equal(late.stderr, `[1/2] ${hung}: silent\n[2/2] no:such:form!: error\n`);
    assert.match(JSON.parse(late.stdout).agents[0].error.message, /no full answer in 0.3 s/);
  });

  test("one host keeps its own form, where drift and an empty root exit with 0, unless --fleet is given", async () => {
    const edited = ["status", "--root", roots.edited.root, "--format", "json"];
    const [alone, asFleet] = await Promise.all([cli(edited), cli([...edited, "--fleet"])]);
    assert.deepEqual([alone.status, Object.keys(JSON.parse(alone.stdout))], [0, ["healthy", "agents"]]);
    assert.deepEqual([asFleet.status, verdictsIn(asFleet.stdout)], [1, ["this machine drifted"]]);

    const mistyped = await cli(["status", "--root", `${roots.good.root}x`]);
    assert.deepEqual([mistyped.status, mistyped.stdout], [0, "No sub-agent is installed.\n"]);
    assert.match(mistyped.stderr, /^warning: found no sub-agent under .*rootx\. To look elsewhere, use --root\./);
    assert.doesNotMatch(mistyped.stderr, /--sudo/);
  });

  test("an empty root is named, and --sudo is advised only where it was not used", async () => {
    const root = scratch();
    const login = ["--ssh", `admin@one:${sshd.port}`, "--ssh-key", sshd.key.file, "--root", root];
    const [plain, sudo, fleet] = await Promise.all([
      status(...login),
      status(...login, "--sudo"),
      status(...login, "--sudo", "--fleet", "--format", "json"),
    ]);
    const found = `found no sub-agent under ${root}. To look elsewhere, use --root.`;
    assert.equal(plain.stderr, `warning: ${found} If only the user root may read it, add --sudo.\n`);
    assert.equal(sudo.stderr, `warning: ${found}\n`);
    assert.equal(JSON.parse(fleet.stdout).agents[0].error.message, found);
  });

  test("progress on a terminal is one line, which goes when the table comes", async () => {
    const line = `"$NODE" "$CLI" status --fleet --root "$ROOT"`;
    const env = { NODE: process.execPath, CLI: cliPath, ROOT: roots.good.root, TERM: "xterm" };
    const { stdout } = await run("script", ["-qc", line, "/dev/null"], { env });
    assert.ok(stdout.startsWith(["", "0 of 1 hosts done", "1 of 1 hosts done", "HOST"].join("\r\u001b[K")), stdout);
  });

  describe("from a stack", needs(pulumiProgram), () => {
    const own = Object.fromEntries(["a", "b", "c", "d", "lone"].map((name) => [name, probeRoot({ after })]));
    let [stack, frail] = [];
    const fromStack = (args, { env, cwd = stack.folder } = {}) => {
      const PATH = dirname(pulumiProgram()) + delimiter + process.env.PATH;
      return cli(["status", "--stack", "test", ...args], { cwd, env: { ...stack.environment, PATH, ...env } });
    };

    function program({ pulumi, HostAgent, HostFleet, probe }, { configFile, lone, registry }) {
      const inventory = require("agent-constructs/pulumi").Inventory.fromFile("hosts.ini");
      const common = { registry: { location: registry } };
      const values = { licence: pulumi.secret("canary-licence") };
      new HostFleet("fleet", {
        ...common,
        hosts: inventory.hosts(({ variables }) => ({
          connection: { configFile, trustOnFirstUse: true },
          supervisor: "standalone",
          skip: variables.retired === true,
        })),
        agents: { probe: { type: probe, values } },
        rollout: { canary: 0, waveSize: "100%" },
      });
      const connection = { ...lone.connection, host: pulumi.secret("canary-host") };
      new HostAgent("lone", { ...common, ...lone, connection, type: probe, agentId: "probe", values });
    }

    before(async () => {
      frail = await startSshd({ key: sshd.key });
      stack = await newStack();
      const { file: configFile } = sshConfig("HostName 127.0.0.1");
      const line = (name, more = "") => `${name} agent_constructs_root=${own[name].root} ${more}\n`;
      const hosts = [line("a"), line("b"), line("c", `ansible_port=${frail.port}`), line("d", "retired=True")];
      const shared = `[all:vars]\nansible_port=${sshd.port}\nansible_private_key_file=keys/fleet\n`;
      writeFiles(stack.folder, { "hosts.ini": hosts.join("") + shared, "keys/fleet": sshd.key.privateKey });
      const lone = { connection: sshd.connection({ configFile }), root: own.lone.root, supervisor: "standalone" };
      stack.program(program, { configFile, lone, registry });
      await stack.up();
    });
    after(() => frail?.stop());

    test("uses the stored connections, also from a subfolder, and passes over a skipped host", async () => {
      const cwd = join(stack.folder, "sub");
      mkdirSync(cwd);
      const { status: exit, stdout, stderr } = await fromStack(["--format", "json"], { cwd });
      const expected = ["a healthy", "b healthy", "c healthy", "d skipped", "lone healthy"];
      assert.deepEqual([exit, verdictsIn(stdout).sort()], [0, expected], stdout + stderr);
      assert.doesNotMatch(stdout + stderr, /canary|warning/);

      const skipped = await fromStack(["--limit", "d"]);
      assert.deepEqual([skipped.status, /none was checked/.test(skipped.stderr)], [1, true]);
    });

    test("finds what is gone, what has drifted and a changed host key, and shows no secret", async () => {
      await Promise.all([own.a.removeByHand(), frail.stop()]);
      makeDrift(own.b);
      frail = await startSshd({ key: sshd.key, port: frail.port });
      const state = stack.stateText();
      const { status: exit, stdout, stderr } = await fromStack(["--limit", "fleet", "--format", "json"]);
      assert.deepEqual([exit, verdictsIn(stdout)], [1, ["c error", "a missing", "b drifted", "d skipped"]], stderr);
      assert.equal(JSON.parse(stdout).agents[0].error.code, "host-key-changed");
      assert.equal(stack.stateText(), state);

      sshd.authorize(newKey());
      const refused = await fromStack(["--limit", "!fleet"]);
      assert.match(refused.stdout, /^probe on lone: login-refused: .*\[secret\]/m);
      assert.doesNotMatch(stdout + stderr + refused.stdout + refused.stderr, /canary|PRIVATE KEY/);
    });

    test("a state that cannot be read, or has no such sub-agent, is an error", async () => {
      for (const [args, env, complaint] of [
        [[], { PULUMI_CONFIG_PASSPHRASE: "wrong" }, /passphrase/],
        [[], { PATH: scratch() }, /pulumi is not on PATH/],
        [["--id", "other"], {}, /has no sub-agent "other"/],
      ]) {
        const { status: exit, stderr } = await fromStack(args, { env });
        assert.deepEqual([exit, /stack-unreadable/.test(stderr), complaint.test(stderr)], [1, true, true], stderr);
      }
    });
  });
});
