import { type AgentType, definitionOf } from "../../core/agent-type";
import { Problems } from "../../core/errors/problems";
import { isRecord } from "../../core/records";
import { checkSettings, FLAG, MAP, type Rules, TEXT } from "../check-settings";
import type { KubernetesAgentOptions, KubernetesPlacement } from "./options";

type Shared = KubernetesAgentOptions & KubernetesPlacement & Record<"type" | "values" | "env" | "resolvers", unknown>;

/** Those with no rule are checked by rendering. */
export const SHARED_RULES: Rules<Shared> = {
  type: null,
  values: null,
  env: null,
  namespace: null,
  agentsNamespace: null,
  labels: null,
  annotations: null,
  agentId: TEXT,
  variants: MAP,
  resolvers: MAP,
  flux: FLAG,
  rollOnChange: FLAG,
  createNamespaces: FLAG,
};

/** Throws on a misspelt or ill-typed option. */
export function checkOptions(options: unknown, rules: Rules, construct: string): void {
  const problems = new Problems(construct);
  checkSettings(options, rules, problems);
  if (isRecord(options)) problems.attempt(() => definitionOf(options.type as AgentType));
  problems.throwIfFailed();
}
