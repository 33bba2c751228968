// The entry "agent-constructs/provider". Every stored loader asks for `provider` here, and nothing else should.
import { agentLayout } from "../../core/host/layout";
import { type Difference, difference, withCounters } from "./changes";
import { guarded } from "./failure";
import { noteDeclared, noteReplaced, noteWanted } from "./heirs";
import { reporterOf } from "./reporter";
import { type AgentInputs, type AgentState, holdsUnknown } from "./state";

// Most runs change nothing, and so never load the reconciler.
const lifecycle = (): typeof import("./lifecycle") => require("./lifecycle");

const methods = {
  check: (olds: Partial<AgentInputs>, news: AgentInputs) =>
    guarded([news, olds], () => {
      if (!olds.plan && !holdsUnknown(news)) noteDeclared(news);
      return { inputs: withCounters(olds.plan ? (olds as AgentInputs) : undefined, news) };
    }),

  diff: (id: string, olds: AgentState, news: AgentInputs): Promise<Difference> =>
    guarded([news, olds], () => {
      const found = difference(olds, news);
      if (found.replaces) warnOfReplacement(olds);
      if (holdsUnknown(news)) return found;
      if (found.replaces) noteReplaced({ id, state: olds }, news);
      else noteWanted({ id, state: { ...olds, ...news }, applied: false });
      return found;
    }),

  create: (inputs: AgentInputs) => guarded([inputs], () => lifecycle().create(inputs)),

  read: (id: string, state: AgentState) => guarded([state], () => lifecycle().read(id, state)),

  update: (id: string, olds: AgentState, news: AgentInputs) =>
    guarded([news, olds], () => lifecycle().update(id, olds, news)),

  delete: (id: string, state: AgentState) => guarded([state], () => lifecycle().remove(id, state)),
};

function warnOfReplacement(olds: AgentState): void {
  const { own } = agentLayout(olds.plan.platform, olds.plan.root, olds.plan.agentId);
  reporterOf(olds).warn(
    `a new root or id makes a new sub-agent. Once that is in place, ${own} is deleted, data and all.`,
  );
}

/** The dynamic provider behind `HostAgent`. Only Pulumi calls it. */
export const provider: object = methods;
