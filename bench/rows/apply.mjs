// Sub-agents on this machine under `systemd --user`, beside pyinfra and Ansible: a first apply, then nothing to change.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { condaProgram } from "../../scripts/tools/conda.mjs";
import { pyinfraProgram } from "../../scripts/tools/python.mjs";
import { startDockerRegistry } from "../../test/rigs/docker-registry.mjs";
import { scratch } from "../../test/rigs/scratch.mjs";
import { requireSystemd, startUserSystemd } from "../../test/rigs/systemd.mjs";
import { checkAllInstalled, fixture, program, publishAgents, REPOSITORY, using } from "../agents.mjs";
import { interleave, numbered, timedRun } from "../measure.mjs";
import { profile, timesFaster } from "../report.mjs";
import { agentsProgram, emptyProgram, newStack, timedUp } from "../stacks.mjs";
import { busySeconds } from "../usage.mjs";

export const full = { count: 10, bytes: 5e6, rounds: 5, ansibleRounds: [2] };
export const tiny = { count: 1, bytes: 1e3, rounds: 1, ansibleRounds: [0] };

export async function measure({ count, bytes, rounds, ansibleRounds }) {
  requireSystemd();
  const cpu = { first: [], again: [] };
  const { alone, pulumi, empty, ...peers } = await using(startDockerRegistry(), async ({ host }) => {
    const work = await publishAgents(host, numbered(count, "agent"), { bytes });
    return interleave(rounds, {
      alone: () => applyRepeatedly((job, env) => withoutPulumi(job, env, cpu), work),
      pulumi: () => applyRepeatedly(withPulumi, work, ["again", "refreshing"]),
      empty: () => upEmptyResources(count),
      pyinfra: () => applyRepeatedly(withPyinfra, work),
      Ansible: (round) => (ansibleRounds.includes(round) ? applyRepeatedly(withAnsible, work) : undefined),
    });
  });
  const line = (work, ours, beside, figure, goal) =>
    timesFaster(`${count} sub-agents, ${work}`, { ours, beside, theirs: peers[beside][figure], goal });
  return [
    line("first apply, one process", alone.first, "pyinfra", "first", 5),
    line("first apply, pulumi up --refresh", pulumi.first, "pyinfra", "first", 1),
    line("nothing to change, one process", alone.again, "pyinfra", "again", 20),
    line("nothing to change, pulumi up --refresh", pulumi.refreshing, "pyinfra", "again", 1),
    line("first apply, the same with empty resources", empty.first, "pyinfra", "first"),
    line("nothing to change, the same with empty resources", empty.refreshing, "pyinfra", "again"),
    profile(`${count} sub-agents, first apply, one process`, cpu.first),
    profile(`${count} sub-agents, nothing to change, one process`, cpu.again),
    line("first apply, one process", alone.first, "Ansible", "first", 20),
    line("first apply, pulumi up --refresh", pulumi.first, "Ansible", "first", 10),
    line("nothing to change, one process", alone.again, "Ansible", "again", 50),
    line("nothing to change, pulumi up", pulumi.again, "Ansible", "again", 12),
  ];
}

/**
 * On a new host, with an empty cache: the run "first", then the `later` ones, which must change nothing.
 * `prepare` gives a function that applies, and is told the run's name.
 */
function applyRepeatedly(prepare, work, later = ["again"]) {
  return using(startUserSystemd(), async (systemd) => {
    const root = join(scratch(), "root");
    const apply = await prepare({ ...work, root }, { ...systemd.env, XDG_CACHE_HOME: scratch() });
    const seconds = { first: await apply("first") };
    const pids = await checkAllInstalled(root, work.agents);
    assert.equal(readdirSync(join(systemd.unitDirectory, "default.target.wants")).length, work.agents.length);
    // Where no systemd is PID 1, `systemctl enable` skips its reload, and the manager would go on saying "disabled".
    await systemd.systemctl("daemon-reload");
    for (const run of later) {
      seconds[run] = await apply(run);
      assert.deepEqual(await checkAllInstalled(root, work.agents), pids);
    }
    return seconds;
  });
}

/** Adds each run's CPU time to the list of its name in `cpu`. */
function withoutPulumi(job, env, cpu) {
  const folder = scratch({ job: JSON.stringify({ ...job, typeFile: fixture("agent.yaml") }) });
  const args = [program("host-api.cjs"), "apply", join(folder, "job")];
  return async (run) => {
    const busyBefore = busySeconds();
    const { seconds, stdout } = await timedRun(process.execPath, args, { env });
    const { results, usage } = JSON.parse(stdout);
    const Node = (usage.user + usage.system) / 1e6;
    cpu[run].push({ Node, "all else": busySeconds() - busyBefore - Node });
    for (const { actions } of results) assert.equal(actions.length > 0, run === "first");
    return seconds;
  };
}

async function withPulumi(job, env) {
  const stack = await newStack(agentsProgram, job, env);
  return (run) => {
    const flags = run === "again" ? [] : ["--refresh"];
    return timedUp(stack, job.agents.length, run === "first" ? "created" : "unchanged", ...flags);
  };
}

/** What Pulumi costs by itself. */
async function upEmptyResources(count) {
  const stack = await newStack(emptyProgram, { count });
  return {
    first: await timedUp(stack, count, "created", "--refresh"),
    refreshing: await timedUp(stack, count, "unchanged", "--refresh"),
  };
}

async function withPyinfra(job, env) {
  const pyinfra = pyinfraProgram();
  const cwd = scratch({ "inventory.py": `hosts = [("@local", ${JSON.stringify(await peersData(job, env))})]\n` });
  // With --yes it makes no pass to preview the changes.
  const args = ["--yes", "--json", "inventory.py", fixture("deploy.py")];
  return async (run) => {
    const { seconds, stdout } = await timedRun(pyinfra, args, { cwd, env: { ...env, no_proxy: "127.0.0.1" } });
    const { success: changed, error: failed } = JSON.parse(stdout).results.totals;
    assert.deepEqual([changed > 0, failed], [run === "first", 0]);
    return seconds;
  };
}

async function withAnsible(job, env) {
  const playbook = condaProgram("ansible-playbook", "ansible-core=2.20.3");
  const variables = { ...(await peersData(job, env)), ansible_python_interpreter: join(dirname(playbook), "python") };
  const folder = scratch({ "variables.json": JSON.stringify(variables) });
  const args = ["--inventory=localhost,", `--extra-vars=@${folder}/variables.json`, fixture("playbook.yaml")];
  const settings = {
    ANSIBLE_PIPELINING: "true",
    ANSIBLE_HOME: folder,
    ANSIBLE_REMOTE_TMP: folder,
    LC_ALL: "C.UTF-8",
    no_proxy: "127.0.0.1",
  };
  return async (run) => {
    const { seconds, stdout } = await timedRun(playbook, args, { env: { ...env, ...settings } });
    assert.equal(!stdout.includes(" changed=0 "), run === "first", stdout);
    return seconds;
  };
}

async function peersData({ agents, registry, root }, env) {
  const located = await Promise.all(agents.map(async (agent) => ({ ...agent, ...(await layerOf(agent, registry)) })));
  return { agents: located, root, units: join(env.XDG_CONFIG_HOME, "systemd/user") };
}

/** A peer is spared the manifest and the signature: it gets the archive's address and digest. */
async function layerOf({ values }, { location }) {
  const repository = `http://${location}/v2/${REPOSITORY}`;
  const headers = { accept: "application/vnd.oci.image.manifest.v1+json" };
  const { layers } = await (await fetch(`${repository}/manifests/${values.version}`, { headers })).json();
  return { url: `${repository}/blobs/${layers[0].digest}`, digest: layers[0].digest };
}
