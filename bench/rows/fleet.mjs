// A fleet over SSH, beside a tenth of it, empty resources, bare logins, and resources that write one file over SSH.
// One sshd plays all hosts: each has a name, and so a login, and a root of its own.
import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "../../test/provider/probe.mjs";
import { startDockerRegistry } from "../../test/rigs/docker-registry.mjs";
import { waitFor } from "../../test/rigs/processes.mjs";
import { scratch } from "../../test/rigs/scratch.mjs";
import { sshConfig } from "../../test/rigs/ssh-keys.mjs";
import { prepareSshd, startSshd } from "../../test/rigs/sshd.mjs";
import { checkInstalled, publishAgents, using } from "../agents.mjs";
import { storingStack, writeFileIn } from "../anchors.mjs";
import { numbered, timedRun } from "../measure.mjs";
import { besideATenth, profile, timesAsMuch } from "../report.mjs";
import { emptyProgram, firstUp, newStack, unchangedUps } from "../stacks.mjs";

export const full = { count: 200, rounds: 3 };
export const tiny = { count: 10, rounds: 1 };

const LOGINS_AT_ONCE = "10";

function fleetProgram({ typeFile, hosts, registry, values }) {
  const { AgentType } = require("agent-constructs");
  const { HostFleet } = require("agent-constructs/pulumi");
  const agent = { type: AgentType.fromFile(typeFile), values, wait: false };
  new HostFleet("fleet", { hosts, registry, agents: { agent } });
}

export function measure(size) {
  prepareSshd();
  return using(startDockerRegistry(), async ({ host }) => {
    const work = await publishAgents(host, ["agent"], { bytes: 100e3 });
    return using(startSshd(), (sshd) => compare(sshd, work, size));
  });
}

async function compare(sshd, work, { count, rounds }) {
  const tenth = await installFleet(sshd, count / 10, work);
  const ours = await installFleet(sshd, count, work);
  const empty = await firstUp(await newStack(emptyProgram, { count }), count);
  const ssh = sshCommand(sshd);
  const logins = await logInToEach(sshd, ssh, count);
  const written = scratch();
  const writeOverSsh = (index) => [...ssh, `host-${index}`, writeFileIn(join(written, String(index)))];
  const storing = await firstUp(await storingStack(ours.stack, writeOverSsh), count);
  assert.equal(readdirSync(written).length, count);
  const again = await unchangedUps(rounds, { tenth, ours, empty, storing });

  const [first, unchanged] = [`${count} hosts, first up`, `${count} hosts, nothing to change`];
  const line = (what, { seconds }, beside, other, goal) =>
    timesAsMuch(what, { ours: seconds, beside, theirs: other.seconds, goal });
  const beyondLogins = { seconds: [ours.seconds[0] - logins.seconds[0]] };
  return [
    line(first, ours, "empty resources", empty),
    line(first, ours, "ssh true to each", logins),
    line(`${first}, less ssh true to each`, beyondLogins, "empty resources", empty, 3),
    line(first, ours, "resources that store the same and write one file over SSH", storing),
    profile(first, ours.cpu),
    profile(`${first}, the resources that store the same`, storing.cpu),
    ...besideATenth(first, ours, tenth),
    line(unchanged, again.ours, "empty resources", again.empty, 1.4),
    line(unchanged, again.ours, "resources that store the same", again.storing),
    ...besideATenth(unchanged, again.ours, again.tenth),
  ];
}

/** The agents are gone afterwards, so that they slow no other side. With nothing to change, no host is asked. */
async function installFleet(sshd, count, { agents: [agent], registry }) {
  const folder = scratch();
  const names = numbered(count, "host");
  const { file: configFile } = sshConfig("HostName 127.0.0.1");
  const hostOf = (host) => ({
    connection: sshd.connection({ host, configFile, privateKey: { file: sshd.key.file } }),
    root: join(folder, host),
    supervisor: "standalone",
  });
  const hosts = Object.fromEntries(names.map((name) => [name, hostOf(name)]));
  const before = sshd.logins();
  let pids = [];
  try {
    const measured = await firstUp(await newStack(fleetProgram, { hosts, registry, values: agent.values }), count);
    pids = await Promise.all(names.map((name) => checkInstalled(hosts[name].root, agent)));
    assert.equal(sshd.logins() - before, count);
    return measured;
  } finally {
    // A standalone supervisor whose root is gone ends itself and its agent.
    rmSync(folder, { recursive: true, maxRetries: 3 });
    await waitFor("the agents to end", () => !pids.some(isRunning));
  }
}

/** It takes a host's name, and then a command. */
function sshCommand({ port, key, hostKey }) {
  const settings = `HostName 127.0.0.1\nPort ${port}\nUser root\nIdentityFile ${key.file}`;
  return ["ssh", "-F", sshConfig(settings, `[127.0.0.1]:${port} ${hostKey.publicKey}\n`).file];
}

async function logInToEach(sshd, ssh, count) {
  const before = sshd.logins();
  const input = numbered(count, "host").join("\n");
  const { seconds } = await timedRun("xargs", ["-P", LOGINS_AT_ONCE, "-I{}", ...ssh, "-n", "{}", "true"], { input });
  assert.equal(sshd.logins() - before, count);
  return { seconds: [seconds] };
}
