import { Transform, type TransformCallback } from "node:stream";

const KEPT_BYTES = 16_384;

/** Drops a stream's bytes up to the end of a pattern, emits "mark" with the match, and passes on the rest. */
export class AfterMark extends Transform {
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
