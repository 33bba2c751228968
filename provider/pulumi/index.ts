// The entry "agent-constructs/provider". Every stored loader asks for `provider` here, and nothing else should.
import { type Difference, difference, withCounters } from "./changes";
import { guarded } from "./failure";
import { noteWanted } from "./heirs";
import { type AgentInputs, type AgentState, holdsUnknown } from "./state";

// Most runs change nothing, and so never load the reconciler.
const lifecycle = (): typeof import("./lifecycle") => require("./lifecycle");

const methods = {
  check: (olds: Partial<AgentInputs>, news: AgentInputs) =>
    guarded([news, olds], () => ({ inputs: withCounters(olds.plan ? (olds as AgentInputs) : undefined, news) })),

  diff: (id: string, olds: AgentState, news: AgentInputs): Promise<Difference> =>
    guarded([news, olds], () => {
      const found = difference(olds, news);
      if (!found.replaces && !holdsUnknown(news)) noteWanted({ id, state: { ...olds, ...news }, applied: false });
      return found;
    }),

  create: (inputs: AgentInputs) => guarded([inputs], () => lifecycle().create(inputs)),

  read: (id: string, state: AgentState) => guarded([state], () => lifecycle().read(id, state)),

  update: (id: string, olds: AgentState, news: AgentInputs) =>
    guarded([news, olds], () => lifecycle().update(id, olds, news)),

  delete: (id: string, state: AgentState) => guarded([state], () => lifecycle().remove(id, state)),
};

/** The dynamic provider behind `HostAgent`. Only Pulumi calls it. */
export const provider: object = methods;
