import { AgentConstructsError } from "./base";

export type ResolverErrorCode = "resolver-failed";

/** An outside reference, such as `nr-vault`, could not be read. */
export class ResolverError extends AgentConstructsError<ResolverErrorCode> {}
