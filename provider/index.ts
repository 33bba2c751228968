// The host reconciler, as the Pulumi provider and the commands use it.
export type * from "./api";
export { applyAgent } from "./reconcile/apply";
export { agentLogs, restartAgent } from "./reconcile/incident";
export { planAgent } from "./reconcile/plan";
export { removeAgent } from "./reconcile/remove";
export { agentStatus, agentStatuses, refreshAgent } from "./reconcile/status";
