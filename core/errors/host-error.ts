import { AgentConstructsError } from "./base";

export type HostErrorCode =
  /** The type is for another operating system than the host's. */
  | "wrong-platform"
  /** The host lacks a program that an apply needs. */
  | "missing-program"
  /** A path in `requires` is not on the host. */
  | "missing-requirement"
  /** The root is on a file system mounted `noexec`. */
  | "noexec-root"
  /** A running Agent Control uses the same root. */
  | "agent-control-running"
  /** The supervisor cannot work on this host. */
  | "supervisor-unavailable"
  /** The supervisor refused or failed an action. */
  | "supervisor-failed"
  /** The sub-agent's account cannot be made or used on this host. */
  | "account-unavailable"
  /** A unit setting, an executable's variable, `sandbox` or `replaces` does not fit the supervisor. */
  | "invalid-unit"
  /** The sub-agent belongs to another stack, or to the command line. */
  | "owned-elsewhere"
  /** Something that this package did not write is at a declared path. */
  | "path-occupied"
  /** Another sub-agent has claimed a shared path. */
  | "shared-path-taken"
  /** Another sub-agent under the root already replaces a service. */
  | "service-taken"
  /** One of the root's own directories is a link or a file. */
  | "unsafe-path"
  /** Another run kept the sub-agent, or the root, locked for too long. */
  | "locked"
  /** A newer release wrote the ledger. */
  | "ledger-too-new"
  /** The ledger is not valid, or names a path that cannot be the sub-agent's. */
  | "ledger-damaged"
  /** The host has no such sub-agent. */
  | "not-installed"
  /** The host could not give the value of `nr-file` or `host_id`. */
  | "unresolved-reference"
  /** The source of a `copy_from_file` is missing, is no file, or lies outside the root. */
  | "bad-copy-source"
  /** A package's hook exited with an error, or ran out of time. */
  | "hook-failed"
  /** An executable's `check` refused the new files. The agent was not restarted, unless its account was to change. */
  | "check-failed"
  /** The `verify` command exited with an error, or ran out of time. */
  | "verify-failed"
  /** The agent did not become healthy in time. */
  | "unhealthy"
  /** The run was told to stop, or whoever started it has gone. */
  | "interrupted"
  /** A call for several sub-agents failed for some of them. The error's `results` has each one's outcome. */
  | "some-failed"
  /** A sub-agent needs something that a machine cannot do for itself at first boot. */
  | "unsupported-at-boot"
  /** User data would hold a secret, and `allowSecrets` is not set. */
  | "secret-in-user-data"
  /** User data is larger than `maxBytes`. */
  | "user-data-too-large"
  /** The host could not read or write something: a full disk, missing rights. */
  | "operation-failed";

/** A host refused a change, or the change failed there. */
export class HostError extends AgentConstructsError<HostErrorCode> {}
