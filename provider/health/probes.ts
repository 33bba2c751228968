import type { Duplex } from "node:stream";
import type { UnitState } from "../supervisor/supervisor";

/** What health checks may ask of a host. */
export interface HealthProbes {
  unitStates(): Promise<Record<string, UnitState>>;
  /** The file's text, or undefined if it cannot be read. */
  readFile(path: string): Promise<string | undefined>;
  dial(host: string, port: number): Promise<Duplex>;
}

export interface HealthReport {
  readonly healthy: boolean;
  /** One line for each failing check, naming it and what it saw. Not yet masked. */
  readonly failures: readonly string[];
}
