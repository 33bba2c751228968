import { AgentConstructsError } from "./base";

export type ClusterErrorCode =
  /** There is no kubeconfig, it cannot be read, or it lacks the context. */
  | "invalid-kubeconfig"
  /** The API server did not answer, or answered with an error of its own. */
  | "cluster-unreachable"
  /** The API server refused the credentials, or the account lacks a right. */
  | "cluster-refused"
  /** No object in the cluster belongs to the sub-agent, or to any. */
  | "agent-not-in-cluster";

/** The Kubernetes API could not be read. */
export class ClusterError extends AgentConstructsError<ClusterErrorCode> {}
