import type { OperatingSystem } from "../host/plan";
import type { Node } from "../yaml/nodes";
import type { Declarations } from "./variables";

export type Platform = OperatingSystem | "kubernetes";

/** What rendering needs of a definition. */
export interface Definition {
  readonly id: string;
  readonly platform: Platform;
  readonly declared: Declarations;
  readonly deployment: Node | undefined;
}
