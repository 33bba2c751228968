import { AgentConstructsError } from "./base";

export type ClusterErrorCode = "cluster-unreachable";

/** The Kubernetes API could not be read. */
export class ClusterError extends AgentConstructsError<ClusterErrorCode> {}
