import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { projectRoot } from "../../scripts/project.mjs";
import { scratch } from "./scratch.mjs";

export const cliPath = join(projectRoot, "lib/cli/main.js");

/** Runs a program to its end. `env` adds to this process's environment. */
export async function run(program, args, { input = "", env, ...options } = {}) {
  const child = spawn(program, args, { ...options, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  // A program may exit without reading its input.
  child.stdin.on("error", () => {}).end(input);
  const [status, signal] = await once(child, "close");
  return { status, signal, ...output };
}

const home = scratch();

/**
 * Variables that keep a program away from this machine's cache, Docker credentials and certificate authorities.
 * Reading those authorities would also take each Node process longer than its own start.
 */
export function isolatedIn(folder) {
  return { XDG_CACHE_HOME: join(folder, "cache"), DOCKER_CONFIG: join(folder, "docker"), NODE_EXTRA_CA_CERTS: "" };
}

/** Runs the command line as a user would. */
export function cli(args, { env, ...options } = {}) {
  return run(process.execPath, ["--enable-source-maps", cliPath, ...args], {
    ...options,
    env: { ...isolatedIn(home), ...env },
  });
}

const givenPorts = new Set();

/** Below the ports that the kernel hands out, so that no connection takes it while its server is down. */
export async function freePort() {
  for (;;) {
    const port = randomInt(11_000, 32_000);
    if (givenPorts.has(port)) continue;
    givenPorts.add(port);
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
      await new Promise((resolve) => server.close(resolve));
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}

/** Gives the first truthy result of `probe`, which may throw meanwhile. The deadline is generous: no test times it. */
export async function waitFor(what, probe, deadlineMs = 90_000) {
  const end = Date.now() + deadlineMs;
  let cause;
  while (Date.now() < end) {
    try {
      const result = await probe();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(50);
  }
  throw new Error(`Gave up waiting for ${what}`, { cause });
}
