import { HostError } from "../../../core/errors/host-error";
import { describeChange } from "../common";
import type { Change } from "../target";
import { type Greeting, parseGreeting, unfitTools } from "./answers";
import { requestsFor } from "./changes";
import type { ShellRequest } from "./frames";
import type { ShellAnswer, ShellSession } from "./session";

interface ChangeRequest extends ShellRequest {
  readonly change: Change;
}

/** Asks a session, and turns its failures into errors. The failure of a queued change fails all that follows it. */
export class ShellClient {
  readonly greeting: Promise<Greeting>;
  /** Settles once all that is queued has been answered, and rejects with the first failure. */
  queued: Promise<unknown> = Promise.resolve();

  constructor(
    readonly session: ShellSession,
    readonly label: string,
  ) {
    this.greeting = session.greeting.then(({ output }) => {
      const greeting = parseGreeting(output);
      // With such a stat every file would seem to be missing, so not even a look may go on.
      if (!greeting.statWorks) throw unfitTools(label, ["stat --printf"]);
      return greeting;
    });
    // If the session fails, every request says so.
    this.greeting.catch(() => {});
  }

  /** No answer counts from a host whose greeting shows that it is unfit, or that has halted. */
  async ask(operation: string, ...args: string[]): Promise<ShellAnswer> {
    const [answer] = await Promise.all([this.session.ask({ operation, args }), this.greeting, this.queued]);
    return answer;
  }

  /** `what` completes "cannot ...". */
  async must(what: string, operation: string, ...args: string[]): Promise<Buffer> {
    return this.outputOf(await this.ask(operation, ...args), what);
  }

  /** For a request that fails only with the session, which later requests then tell. */
  tell(operation: string, ...args: string[]): void {
    this.session.ask({ operation, args }).catch(() => {});
  }

  outputOf({ status, output }: ShellAnswer, what: string): Buffer {
    if (status === 0) return output;
    const said = output.toString().trim().split("\n").slice(0, 5).join("\n");
    const advice = /Permission denied/.test(said) ? "\nRun as root or with sudo, or choose another root." : "";
    throw new HostError("operation-failed", `cannot ${what} on ${this.label}: ${said || `status ${status}`}${advice}`);
  }

  /** The requests in `after` are served once all changes are made. */
  async change(changes: readonly Change[], after: readonly ShellRequest[] = []): Promise<void> {
    const requests = requestsOfAll(changes);
    if (requests.length + after.length === 0) return;
    const [answers] = await Promise.all([this.session.askChained([...requests, ...after]), this.queued]);
    this.checkChanges(requests, answers);
  }

  queue(changes: readonly Change[], onAnswer?: (isMade: boolean) => void): void {
    const requests = requestsOfAll(changes);
    const answering = this.session.askQueued(requests);
    const earlier = this.queued;
    this.queued = answering.then(async (answers) => {
      try {
        await earlier;
        this.checkChanges(requests, answers);
      } catch (error) {
        onAnswer?.(false);
        throw error;
      }
      onAnswer?.(true);
    });
    this.queued.catch(() => {});
  }

  async awaitQueue(): Promise<void> {
    try {
      await this.queued;
    } catch (error) {
      this.queued = Promise.resolve();
      this.tell("resume");
      throw error;
    }
  }

  private checkChanges(requests: readonly ChangeRequest[], answers: readonly ShellAnswer[]): void {
    const failed = answers.findIndex(({ status }) => status !== 0);
    const [request, answer] = [requests[failed], answers[failed]];
    if (request && answer) this.outputOf(answer, describeChange(request.change));
  }
}

function requestsOfAll(changes: readonly Change[]): ChangeRequest[] {
  return changes.flatMap((change) => requestsFor(change).map((request) => ({ ...request, change })));
}
