export { checkHealth } from "./check";
export type { HealthProbes, HealthReport } from "./probes";
export { waitForHealth } from "./wait";
