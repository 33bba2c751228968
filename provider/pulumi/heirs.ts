// Pulumi deletes only after it has seen every resource of the program. So by then this process knows whether another
// resource wants the very sub-agent that is being deleted, as after a rename, or a rename that was undone half way.
import { type AgentState, placeOf } from "./state";

export interface Heir {
  readonly id: string;
  readonly state: AgentState;
  /** Whether this run has put its token on the host. */
  readonly applied: boolean;
}

const wanted = new Map<string, Heir>();

export function noteWanted(heir: Heir): void {
  wanted.set(placeOf(heir.state.target, heir.state.plan), heir);
}

/** The resource, other than `id`, that wants the place of `state`. */
export function heirOf(id: string, state: AgentState): Heir | undefined {
  const heir = wanted.get(placeOf(state.target, state.plan));
  return heir?.id === id ? undefined : heir;
}
