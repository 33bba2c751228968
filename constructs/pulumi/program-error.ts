import * as pulumi from "@pulumi/pulumi";
import { AgentConstructsError } from "../../core/errors/base";

/**
 * Pulumi prints a stack under every error but its own. Ours are written for the user, so this marks one as Pulumi's,
 * in the way that the SDK recognises across its copies. The error keeps its class and its code.
 */
export function withoutStack(error: unknown): unknown {
  if (!(error instanceof AgentConstructsError)) return error;
  // Once the program's synchronous part is over, the SDK prints `stack` whatever the error is.
  return Object.assign(error, new pulumi.RunError(), { stack: error.message });
}
