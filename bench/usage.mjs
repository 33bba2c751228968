// A Pulumi run is five or more processes at once. This reads from /proc what they use.
import { readdirSync, readFileSync } from "node:fs";

const SAMPLE_MS = 200;
const TICKS_PER_SECOND = 100;

/** By a part of the command line. */
const PARTS = { engine: "/pulumi\0", program: "/cmd/run", provider: "/dynamic-provider", worker: "/worker-main" };

/**
 * Watches the engine and all below it until `ended`. Gives the most resident memory that they held at one time, in
 * `megabytes`, and the `cpu` seconds of each part, as last seen.
 */
export async function watchUsage(pid, ended) {
  const busyBefore = busySeconds();
  const cpu = {};
  let peak = 0;
  const sampling = setInterval(() => {
    const pids = treeOf(pid);
    const kibibytes = pids.reduce((sum, one) => sum + kibibytesOf(one), 0);
    peak = Math.max(peak, kibibytes);
    // Parents come last, since a child has the same command line until it starts its program.
    Object.assign(cpu, ...pids.toReversed().map(cpuOf));
  }, SAMPLE_MS);
  await ended.finally(() => clearInterval(sampling));
  const named = Object.values(cpu).reduce((sum, seconds) => sum + seconds, 0);
  return { megabytes: (peak * 1024) / 1e6, cpu: { ...cpu, "all else": busySeconds() - busyBefore - named } };
}

/** The CPU time that the whole machine has spent since it booted. */
export function busySeconds() {
  const [user, nice, system, , , irq, softIrq] = readFileSync("/proc/stat", "utf8").match(/\d+/g).map(Number);
  return (user + nice + system + irq + softIrq) / TICKS_PER_SECOND;
}

function cpuOf(pid) {
  const commandLine = read(pid, "cmdline");
  const part = Object.keys(PARTS).find((name) => commandLine.includes(PARTS[name]));
  const stat = part && read(pid, "stat");
  if (!stat) return {};
  const [user, system, childrenUser, childrenSystem] = stat.split(") ").at(-1).split(" ").slice(11).map(Number);
  const children = part === "worker" && { "the worker's children": (childrenUser + childrenSystem) / TICKS_PER_SECOND };
  return { [part]: (user + system) / TICKS_PER_SECOND, ...children };
}

const read = (pid, name) => unlessEnded(() => readFileSync(`/proc/${pid}/${name}`, "utf8")) ?? "";
const kibibytesOf = (pid) => Number(/^VmRSS:\s*(\d+)/m.exec(read(pid, "status"))?.[1] ?? 0);
const treeOf = (pid) => [pid, ...childrenOf(pid).flatMap(treeOf)];

function childrenOf(pid) {
  const threads = unlessEnded(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  return threads.flatMap((thread) => read(pid, `task/${thread}/children`).match(/\d+/g) ?? []);
}

function unlessEnded(look) {
  try {
    return look();
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes(error.code)) return undefined;
    throw error;
  }
}
