import { AgentConstructsError } from "./base";

export type ConnectionErrorCode = "unreachable" | "connection-lost";

/** A host could not be reached, trusted or logged in to. */
export class ConnectionError extends AgentConstructsError<ConnectionErrorCode> {}
