import { AgentConstructsError } from "./base";

export type HostErrorCode = "unhealthy";

/** A host refused a change, or the change failed there. */
export class HostError extends AgentConstructsError<HostErrorCode> {}
