// What our objects bear in a cluster. Pruning and `status` of every later release read these, so they never change.

export const MANAGED_BY = { label: "app.kubernetes.io/managed-by", value: "agent-constructs" } as const;
export const AGENT_ID_LABEL = "agent-constructs/agent-id";
export const AGENT_TYPE_ANNOTATION = "agent-constructs/agent-type";
/** The type's checks, as a JSON list of `KubernetesCheck`. */
export const CHECKS_ANNOTATION = "agent-constructs/health-checks";

export function isOurKey(key: string): boolean {
  return key === MANAGED_BY.label || key.startsWith("agent-constructs/");
}
