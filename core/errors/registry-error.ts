import { AgentConstructsError } from "./base";

export type RegistryErrorCode = "not-found";

/** A type or a package could not be fetched, trusted or published. */
export class RegistryError extends AgentConstructsError<RegistryErrorCode> {}
