// Runs a user's program.
import { identityWords } from "../../supervisor/identity";
import { commandProblem } from "../../supervisor/refusals";
import { loadScript } from "../../supervisor/scripts";
import { wholeLines } from "../common";
import type { Execution, ExecutionResult, Identity } from "../target";
import type { ShellClient } from "./client";
import { exportsOf } from "./variables";

/** The variable that all who descend from a hook inherit. */
export const MARK = "AGENT_CONSTRUCTS_COMMAND";

export async function execute(client: ShellClient, execution: Execution): Promise<ExecutionResult> {
  const { command, directory, timeoutMs, scratch = "", mark, identity } = execution;
  const problem = commandProblem(command);
  if (problem !== undefined) return { status: 126, output: problem };
  const { assignments, renaming } = exportsOf({ ...command.env, ...(mark && { [MARK]: mark }) });
  const renamer = renaming === undefined ? [] : await renamerFor(client, renaming, command.path);
  const words = [...renamer, command.path, ...command.args];
  const args = [...becoming(identity), directory, scratch, String(timeoutMs / 1000), ...assignments, "--", ...words];
  const started = performance.now();
  const printed = await client.must(`run ${command.path}`, "execute", ...args);
  const split = printed.indexOf(0);
  const status = Number(printed.toString("latin1", 0, split));
  const output = wholeLines(printed.subarray(split + 1));
  const timedOut = (status === 124 || status === 137) && performance.now() - started >= timeoutMs;
  return { status: timedOut ? "timeout" : status, output };
}

/** The five arguments by which an operation takes on an identity. */
export function becoming(identity: Identity | undefined): string[] {
  return identity ? [loadScript("become.sh"), ...Object.values(identityWords(identity))] : ["", "", "", "", ""];
}

/** By their full paths, since the program may have a `PATH` of its own. */
async function renamerFor(client: ShellClient, renaming: string, program: string): Promise<string[]> {
  const { env, nice } = (await client.greeting).programs;
  // uutils before 0.10 takes the text only in the same argument as -S.
  const renamer = [env, `-S${renaming}`];
  // env would take such a path for one more assignment.
  return program.includes("=") ? [...renamer, nice, "-n0"] : renamer;
}
