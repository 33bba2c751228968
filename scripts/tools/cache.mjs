// The ignored folder that holds the programs which the demo, the tests and the benchmarks fetch.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { projectRoot } from "../project.mjs";

const toolsFolder = process.env.AGENT_CONSTRUCTS_TOOLS ?? join(projectRoot, ".tools");

/** A program cannot be had on this machine; the message says why. */
export class Unavailable extends Error {}

export function findOnPath(program) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}

/** Runs one step of a fetch, quietly unless it fails. */
export function fetchStep(program, args, options = {}) {
  const run = spawnSync(program, args, { encoding: "utf8", maxBuffer: 2 ** 28, ...options });
  if (run.status === 0) return run.stdout;
  throw new Unavailable(`${program} ${args.join(" ")} failed: ${run.error?.message ?? run.stderr.slice(-2000)}`);
}

/** Gives the named folder, filled by `fill(folder)` the first time. Fetches of one `kind` take turns. */
export function fetchOnce(kind, name, fill) {
  const folder = join(toolsFolder, `${kind}-${name.replace(/[^\w.-]+/g, "_")}`);
  const done = `${folder}.done`;
  if (existsSync(done)) return folder;
  withLock(join(toolsFolder, `${kind}.lock`), () => {
    if (existsSync(done)) return;
    console.error(`Fetching ${name}`);
    rmSync(folder, { recursive: true, force: true });
    fill(folder);
    writeFileSync(done, "");
  });
  return folder;
}

function withLock(path, work) {
  mkdirSync(toolsFolder, { recursive: true });
  while (!tryLock(path)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
  try {
    work();
  } finally {
    rmSync(path, { force: true });
  }
}

function tryLock(path) {
  try {
    writeFileSync(path, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
  }
  try {
    const holder = Number(readFileSync(path, "utf8"));
    if (holder > 0) process.kill(holder, 0);
  } catch (error) {
    if (error.code === "ESRCH") rmSync(path, { force: true });
  }
  return false;
}
