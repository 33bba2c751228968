// The status of one host over SSH, from a new process with no connection yet, beside one login.
import assert from "node:assert/strict";
import { join } from "node:path";
import { startDockerRegistry } from "../../test/rigs/docker-registry.mjs";
import { scratch } from "../../test/rigs/scratch.mjs";
import { sshConfig } from "../../test/rigs/ssh-keys.mjs";
import { startSshd } from "../../test/rigs/sshd.mjs";
import { requireSystemd, startUserSystemd } from "../../test/rigs/systemd.mjs";
import { checkAllInstalled, fixture, program, publishAgents, using } from "../agents.mjs";
import { interleave, numbered, timedRun } from "../measure.mjs";
import { timesAsMuch } from "../report.mjs";

export const full = { count: 10, bytes: 5e6, rounds: 11 };
export const tiny = { count: 2, bytes: 1e3, rounds: 1 };

export function measure(size) {
  requireSystemd();
  return using(startDockerRegistry(), ({ host }) =>
    using(startUserSystemd(), ({ env }) => using(startSshd({ env }), (sshd) => compare(host, sshd, size))),
  );
}

async function compare(registryHost, sshd, { count, bytes, rounds }) {
  // The rig picks a quick key exchange. Both sides get OpenSSH's own choice, as users do.
  const knownHost = `[127.0.0.1]:${sshd.port} ${sshd.hostKey.publicKey}\n`;
  const { file: configFile } = sshConfig("KexAlgorithms +curve25519-sha256", knownHost);
  const work = await publishAgents(registryHost, numbered(count, "agent"), { bytes });
  const root = join(scratch(), "root");
  const job = { ...work, root, typeFile: fixture("agent.yaml"), connection: sshd.connection({ configFile }) };
  const folder = scratch({ job: JSON.stringify(job) });
  const call = (action) =>
    timedRun(process.execPath, [program("host-api.cjs"), action, join(folder, "job")], {
      env: { XDG_CACHE_HOME: folder },
    });
  await call("apply");
  await checkAllInstalled(root, work.agents);

  const before = sshd.logins();
  const { ours, ssh } = await interleave(rounds, {
    async ours() {
      const { seconds, stdout } = await call("status");
      const found = JSON.parse(stdout).results.map(({ healthy, drift }) => ({ healthy, drift }));
      assert.deepEqual(found, Array(count).fill({ healthy: true, drift: [] }));
      return { seconds };
    },
    async ssh() {
      const args = ["-F", configFile, "-i", sshd.key.file, "-p", String(sshd.port), "root@127.0.0.1", "true"];
      return { seconds: (await timedRun("ssh", args)).seconds };
    },
  });
  assert.equal(sshd.logins() - before, 2 * rounds);
  return [timesAsMuch(`${count} sub-agents`, { ours: ours.seconds, beside: "ssh true", theirs: ssh.seconds, goal: 5 })];
}
