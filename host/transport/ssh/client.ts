import { addAbortListener } from "node:events";
import { Duplex, Transform, type TransformCallback, type Writable } from "node:stream";
import { escapeForPrintf, posixCommand } from "../quoting";
import { keepProcessAlive, type OpenSshProcess, type SshLauncher } from "./openssh";
import { MARK_LINE, type SshRequest } from "./requests";

/** How a client ended before its request began. */
export interface Refusal {
  /** Null if we stopped waiting. */
  readonly status: number | null;
  readonly log: string;
}

/** One ssh process that runs one request. */
export class SshClient {
  readonly stdin: Writable;
  stdout: AfterMark;
  readonly stderr: AfterMark;
  /** The sign that the request has begun; undefined if the client ended first, or the time ran out. */
  begun: Promise<RegExpExecArray | undefined>;
  readonly ended: Promise<number | null>;
  private readonly process: OpenSshProcess;
  /** Where the process's output enters. It is `stdout`, or flows into it. */
  private readonly output: AfterMark;
  private listener: Disposable | undefined;

  constructor(launch: SshLauncher, request: SshRequest, limitMs: number | undefined, signal: AbortSignal) {
    signal.throwIfAborted();
    const [stream, pattern] = request.begins;
    const { options = [], script, command = script && posixCommand(script) } = request;
    this.process = launch(options, command);
    const { child, ended } = this.process;
    this.ended = ended;
    this.stdin = child.stdin;
    this.output = child.stdout.pipe(new AfterMark(stream === "stdout" ? pattern : /^/));
    this.stdout = this.output;
    this.stderr = child.stderr.pipe(new AfterMark(stream === "stderr" ? pattern : MARK_LINE));

    this.stopAt(signal);
    child.once("close", () => this.stopAt(undefined));
    this.begun = this.awaitMark(this[stream], limitMs);
  }

  /** Has a session that has been greeted run a script. */
  run(script: string): void {
    this.stdin.write(`${escapeForPrintf(script)}\n`);
  }

  /** From here on, `begun` and `stdout` are those of a program that has yet to print its mark. */
  expectProgram(limitMs: number | undefined): void {
    this.stdout = this.stdout.pipe(new AfterMark(MARK_LINE));
    this.begun = this.awaitMark(this.stdout, limitMs);
  }

  /** In place of the signal before. With none, the client is left to end by itself. */
  stopAt(signal: AbortSignal | undefined): void {
    this.listener?.[Symbol.dispose]();
    this.listener = signal && addAbortListener(signal, () => this.stop());
  }

  get isRunning(): boolean {
    return this.process.child.exitCode === null && this.process.child.signalCode === null;
  }

  async refusal(): Promise<Refusal> {
    return { status: await this.ended, log: `${this.stdout.dropped}\n${this.stderr.dropped}` };
  }

  keepProcessAlive(keeps: boolean): void {
    keepProcessAlive(this.process.child, keeps);
  }

  stop(): void {
    this.process.stop();
    // Readers see the end, after what has arrived.
    this.output.end();
    this.stderr.end();
  }

  private awaitMark(stream: AfterMark, limitMs: number | undefined): Promise<RegExpExecArray | undefined> {
    const timer = limitMs === undefined ? undefined : setTimeout(() => this.stop(), limitMs);
    return new Promise<RegExpExecArray | undefined>((resolve, reject) => {
      stream.once("mark", resolve);
      this.ended.then(() => resolve(undefined), reject);
    }).finally(() => clearTimeout(timer));
  }
}

const KEPT_BYTES = 16_384;

/** Drops a stream's bytes up to the end of a pattern, emits "mark" with the match, and passes on the rest. */
class AfterMark extends Transform {
  /** One character a byte. */
  private before = "";
  private found = false;

  constructor(private readonly pattern: RegExp) {
    super();
  }

  /** The last of what was dropped. */
  get dropped(): string {
    return Buffer.from(this.before, "latin1").toString();
  }

  override _transform(chunk: Buffer, _encoding: BufferEncoding, done: TransformCallback): void {
    if (this.found) {
      done(null, chunk);
      return;
    }
    const text = this.before + chunk.toString("latin1");
    const match = this.pattern.exec(text);
    this.before = text.slice(0, match?.index).slice(-KEPT_BYTES);
    if (match) {
      this.found = true;
      this.emit("mark", match);
      const rest = text.slice(match.index + match[0].length);
      if (rest) this.push(Buffer.from(rest, "latin1"));
    }
    done();
  }
}

/** A client's input and output as one stream, which ends the client with it. */
export function asSocket(client: SshClient): Duplex {
  const socket = new Duplex({
    allowHalfOpen: false,
    read: () => client.stdout.resume(),
    // As on TCP, bytes for a peer that has closed are lost, and the reader sees the end.
    write: (chunk, _encoding, done) => client.stdin.write(chunk, () => done()),
    final(done) {
      client.stdin.end();
      done();
    },
    destroy(error, done) {
      client.stop();
      done(error);
    },
  });
  client.stdout.on("data", (chunk) => {
    if (!socket.push(chunk)) client.stdout.pause();
  });
  client.stdout.on("end", () => socket.push(null));
  client.stderr.resume();
  return socket;
}
