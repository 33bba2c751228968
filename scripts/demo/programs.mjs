import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { projectRoot } from "../project.mjs";

/** A step of the demo failed. The message has the program's output. */
export class StepFailed extends Error {}

/**
 * Runs a program in the project's root, and gives its standard output. `onLine` hears that line by line.
 * `signal` interrupts it once, and it is then awaited. It is kept from the terminal's Ctrl-C, since a second
 * interruption makes Pulumi quit without ending its plugins.
 */
export async function runProgram(program, args, { env, signal, onLine } = {}) {
  signal?.throwIfAborted();
  const child = spawn(program, args, {
    cwd: projectRoot,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  const interrupt = () => child.kill("SIGINT");
  signal?.addEventListener("abort", interrupt);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  if (onLine) createInterface(child.stdout).on("line", onLine);

  const [status] = await once(child, "close").finally(() => signal?.removeEventListener("abort", interrupt));
  signal?.throwIfAborted();
  if (status === 0) return output.stdout;
  throw new StepFailed(`${[program, ...args].join(" ")} failed:\n${onLine ? "" : output.stdout}${output.stderr}`);
}
