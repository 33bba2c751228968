// A change whose result never reaches the engine leaves a state that is wrong, and an update with nothing to change
// asks no host. So each change is on record on this machine while it lasts, and the next run here finds what is left.
import { sha256 } from "../core/digest";
import { isSameStack } from "../host/spec";
import { LeftChanged } from "./failure";
import { isAlive, LocalRecords } from "./local-records";
import { lineAbout, print } from "./reporter";
import { type AgentInputs, placeOf, type StoredDrift } from "./state";

interface Change {
  readonly stack: string;
  readonly pid: number;
  /** Absent once it has been shown. */
  readonly warning?: string | undefined;
}

const INTERRUPTED: StoredDrift = { found: ["an earlier run was cut short while it changed the host"], restart: true };

/** By place. The last entry counts. */
const changes = new LocalRecords<Change>("changes");
const warnedStacks = new Set<string>();

export function recoveryAdvice({ plan, target }: AgentInputs): string {
  const remove = `agent-constructs remove --id ${plan.agentId} --root "${plan.root}" --force`;
  return (
    "The host may differ from the state. To fix that, run `pulumi up --refresh`. " +
    `If the program is not to have the sub-agent, run \`${remove}\`${target.connection ? " with --ssh" : ""}.`
  );
}

/** Runs a change to the sub-agents at `places`. `signal` says that the engine will not learn how it ends. */
export async function onRecord<Result>(
  places: readonly AgentInputs[],
  signal: AbortSignal | undefined,
  change: () => Promise<Result>,
): Promise<Result> {
  const settled = places.filter((inputs) => !latestAt(inputs));
  for (const inputs of places) {
    changes.append(nameOf(inputs), { stack: inputs.settings.stack, pid: process.pid, warning: warningOf(inputs) });
  }
  const finish = (isUntold: boolean, upToDate: readonly AgentInputs[]) => {
    if (isUntold) for (const warning of new Set(places.map(warningOf))) print(warning);
    else for (const inputs of upToDate) changes.delete(nameOf(inputs));
  };
  try {
    const result = await change();
    finish(signal?.aborted === true, places);
    return result;
  } catch (error) {
    finish(signal?.aborted === true && error instanceof LeftChanged, settled);
    throw error;
  }
}

/** The resource, with drift if a change to it was cut short. */
export function withInterruption<State extends AgentInputs>(state: State): State {
  return latestAt(state) ? { ...state, drift: INTERRUPTED } : state;
}

/** Warns once of each change that was cut short, since its resource may be in neither the state nor the program. */
export function warnOfInterruptions({ settings: { stack } }: AgentInputs): void {
  if (warnedStacks.has(stack)) return;
  warnedStacks.add(stack);
  for (const name of changes.names()) {
    const change = changes.read(name).at(-1);
    if (!change?.warning || !isSameStack(change.stack, stack) || isAlive(change.pid)) continue;
    print(change.warning);
    changes.append(name, { ...change, warning: undefined });
  }
}

function warningOf(inputs: AgentInputs): string {
  return lineAbout(inputs, `warning: a run was cut short while it changed this sub-agent. ${recoveryAdvice(inputs)}`);
}

function latestAt(inputs: AgentInputs): Change | undefined {
  return changes.read(nameOf(inputs)).at(-1);
}

function nameOf(inputs: AgentInputs): string {
  return sha256(placeOf(inputs));
}
