// What this run of the engine has shown of the program, since no method is told of any resource but its own.
//
// Pulumi deletes only after it has seen every resource of the program. So by then this process knows whether another
// resource wants the very sub-agent that is being deleted, as after a rename, or a rename that was undone half way.
import { type AgentInputs, type AgentState, placeOf } from "./state";

export interface KnownResource {
  readonly id: string;
  readonly state: AgentState;
}

export interface Heir extends KnownResource {
  /** Whether this run has put its token on the host. */
  readonly applied: boolean;
}

const wanted = new Map<string, Heir | "uncreated">();
const replaced = new Map<string, KnownResource>();

/** With `--continue-on-error`, the engine goes on to its deletes though a create has failed, or was never tried. */
export function noteDeclared(inputs: AgentInputs): void {
  if (!wanted.has(placeOf(inputs))) wanted.set(placeOf(inputs), "uncreated");
}

export function noteWanted(heir: Heir): void {
  wanted.set(placeOf(heir.state), heir);
}

/** The resource, other than this one, that wants its place. */
export function heirOf({ id, state }: KnownResource): Heir | "uncreated" | undefined {
  const heir = wanted.get(placeOf(state));
  return typeof heir === "object" && heir.id === id ? undefined : heir;
}

export function noteReplaced(old: KnownResource, by: AgentInputs): void {
  replaced.set(placeOf(by), old);
}

/** The resource that one with these inputs is created to replace. */
export function predecessorOf(inputs: AgentInputs): KnownResource | undefined {
  return replaced.get(placeOf(inputs));
}
