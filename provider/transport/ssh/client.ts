import type { Writable } from "node:stream";
import { AfterMark } from "./after-mark";
import type { Launch } from "./login";
import { letExit, type OpenSshProcess } from "./openssh";
import { MARK_LINE, type Request } from "./requests";

/** How a client ended before its request began. */
export interface Refusal {
  /** Null if we stopped waiting. */
  readonly status: number | null;
  readonly log: string;
}

/** One ssh process that carries one request. */
export class Client {
  readonly stdin: Writable;
  readonly stdout: AfterMark;
  readonly stderr: AfterMark;
  /** The sign that the request has begun; undefined if the client ended first, or the time ran out. */
  readonly begun: Promise<RegExpExecArray | undefined>;
  readonly ended: Promise<number | null>;
  private readonly process: OpenSshProcess;

  constructor(launch: Launch, request: Request, limitMs: number | undefined, signal: AbortSignal) {
    signal.throwIfAborted();
    const [stream, pattern] = request.begins;
    this.process = launch(request.options ?? [], request.command);
    const { child, ended } = this.process;
    this.ended = ended;
    this.stdin = child.stdin;
    this.stdout = child.stdout.pipe(new AfterMark(stream === "stdout" ? pattern : /^/));
    this.stderr = child.stderr.pipe(new AfterMark(stream === "stderr" ? pattern : MARK_LINE));

    const stop = () => this.stop();
    signal.addEventListener("abort", stop);
    child.once("close", () => signal.removeEventListener("abort", stop));
    const timer = limitMs === undefined ? undefined : setTimeout(stop, limitMs);
    this.begun = new Promise<RegExpExecArray | undefined>((resolve, reject) => {
      this[stream].once("mark", resolve);
      ended.then(() => resolve(undefined), reject);
    }).finally(() => clearTimeout(timer));
  }

  async refusal(): Promise<Refusal> {
    return { status: await this.ended, log: `${this.stdout.dropped}\n${this.stderr.dropped}` };
  }

  letExit(): void {
    letExit(this.process.child);
  }

  stop(): void {
    this.process.stop();
    // Readers see the end, after what has arrived.
    this.stdout.end();
    this.stderr.end();
  }
}
