// The steps that run the user's own programs, through the engine's `op_execute`. Pure.
import type { HostCommand } from "../../core/host/plan";
import { identityOf } from "../accounts/identity";
import { TIME_LIMIT_SECONDS } from "../execution/commands";
import { commandProblem } from "../supervisor/refusals";
import { becoming, MARK } from "../target/linux/execute";
import { exportsOf } from "../target/linux/variables";
import type { BootAgent } from "./agent";
import { unsupported } from "./refusals";
import type { Step } from "./steps";

const MARK_VALUE = "mark";

interface RunOptions {
  /** @default "/" */
  readonly directory?: string;
  readonly seconds?: number | undefined;
  /** @default - it runs as the agent's account */
  readonly asRoot?: boolean;
}

/** `what` names it in the log. */
export function commandStep(
  agent: BootAgent,
  what: string,
  command: HostCommand<string>,
  options: RunOptions = {},
): Step {
  const { directory = "/", seconds = TIME_LIMIT_SECONDS, asRoot } = options;
  const problem = commandProblem(command);
  if (problem !== undefined) throw unsupported(agent.paths, `${what}: ${problem}`);
  const mark = leavesProcesses(agent) && { [MARK]: markOf(agent) };
  const { assignments, renaming } = exportsOf({ ...command.env, ...mark });
  // env would take a path with = in it for one more assignment.
  const renamer = renaming === undefined ? [] : ["/usr/bin/env", `-S${renaming}`, "/usr/bin/nice", "-n0"];
  const identity = becoming(asRoot ? undefined : identityOf(agent.installation));
  const words = [...renamer, command.path, ...command.args];
  return ["command", what, ...identity, directory, agent.paths.work, String(seconds), ...assignments, "--", ...words];
}

/** Works out the engine's mark, by which a rollback or a later removal finds what those programs leave running. */
export function markingSteps(agent: BootAgent): Step[] {
  if (!leavesProcesses(agent)) return [];
  return [
    ["machine_id", "machine"],
    ["set", MARK_VALUE, `${agent.values.placeholder("machine")} ${agent.paths.state}`],
  ];
}

export function endingSteps(agent: BootAgent): Step[] {
  return leavesProcesses(agent) ? [...markingSteps(agent), ["end_leftovers", `${MARK}=${markOf(agent)}`]] : [];
}

function leavesProcesses({ spec, installation }: BootAgent): boolean {
  return spec.verify !== undefined || installation.packages.some(({ hook }) => hook);
}

function markOf({ values }: BootAgent): string {
  return values.placeholder(`${MARK_VALUE}.sha`);
}
