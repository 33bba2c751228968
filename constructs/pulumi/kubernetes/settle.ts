import { withInputs } from "../inputs";

/** What `withInputs` hands its callback, as a promise: plain data with `Secret` and `UNKNOWN`, and no dependencies. */
export function settle(inputs: unknown): Promise<unknown> {
  // `apply` would not pass on a rejection. The SDK's typings leave this method out.
  return (withInputs(inputs, (plain) => plain) as unknown as { promise(): Promise<unknown> }).promise();
}
