/** Every failure that we foresee. The message is written for the user, and holds no secret. */
export abstract class AgentConstructsError<Code extends string = string> extends Error {
  constructor(
    /** Stable between releases, unlike the message. */
    readonly code: Code,
    message: string,
    options?: { readonly cause?: unknown },
  ) {
    super(message, options);
    this.name = new.target.name;
  }
}
