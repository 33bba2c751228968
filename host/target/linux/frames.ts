// How arguments travel to session.sh, and how names come back.
import { isUtf8 } from "node:buffer";
import { HostError } from "../../../core/errors/host-error";

/** Unit separators first, which text seldom holds; then bytes that UTF-8 never does. */
const SEPARATORS = [0x1f, 0x1e, 0xf8, 0xf9, 0xfa, 0xfb, 0xfc, 0xfd];
/** The shell reads a line byte by byte; past this length, starting `dd` costs less. */
const LONGEST_LINE = 4096;
const NEWLINE = Buffer.from("\n");
const RAW_NAME = /(?<![\ud800-\udbff])[\udc80-\udcff]/;

export interface ShellRequest {
  readonly operation: string;
  readonly args: readonly string[];
}

/** A `chained` request is skipped if the one before it failed. A `queued` one that fails halts the session. */
const SEQUENCES = { alone: 0, chained: 1, queued: 2 };

export function encodeRequest({ operation, args }: ShellRequest, sequence: keyof typeof SEQUENCES): Buffer {
  const fields = args.map(encodeName);
  const byte = SEPARATORS.find((candidate) => fields.every((field) => !field.includes(candidate)));
  if (byte === undefined || fields.some((field) => field.includes(0))) {
    throw new HostError("operation-failed", "a path, an argument or a variable holds a byte that Linux does not allow");
  }
  const separator = Buffer.of(byte);
  const frame = Buffer.concat(fields.flatMap((field) => [field, separator]));
  const size = frame.length > LONGEST_LINE || frame.includes(NEWLINE) ? frame.length : 0;
  const head = Buffer.from(`${operation} ${SEQUENCES[sequence]} ${size} `);
  return Buffer.concat([head, separator, NEWLINE, frame, NEWLINE]);
}

/** For `printf %b`, which is the only way to get a NUL through a shell. With no newline, a short text needs no `dd`. */
export function escapeText(text: string | Uint8Array): string {
  if (typeof text !== "string") {
    const escapeByte = (character: string) => `\\0${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
    return Buffer.from(text)
      .toString("latin1")
      .replace(/[^ -~]|\\/g, escapeByte);
  }
  return Buffer.from(text).toString().replaceAll("\\", "\\\\").replaceAll("\0", "\\0000").replaceAll("\n", "\\n");
}

/** Someone else's file may have a name that is not UTF-8. Its bytes are kept as lone surrogates, as Python does. */
export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : 0xdc00 + byte)));
}

function encodeName(name: string): Buffer {
  if (!RAW_NAME.test(name)) return Buffer.from(name);
  const bytesOf = (character: string) =>
    RAW_NAME.test(character) ? Buffer.of(character.charCodeAt(0) - 0xdc00) : Buffer.from(character);
  return Buffer.concat(Array.from(name, bytesOf));
}

/** Splits output at each NUL. */
export function fieldsOf(output: Buffer): string[] {
  const fields: string[] = [];
  for (let start = 0; start <= output.length; ) {
    const found = output.indexOf(0, start);
    const end = found < 0 ? output.length : found;
    fields.push(decodeName(output.subarray(start, end)));
    start = end + 1;
  }
  return fields;
}

/** Groups that are small enough for one command line, and for a shell to walk through quickly. */
export function inGroups<Item>(items: readonly Item[], sizeOf: (item: Item) => number): Item[][] {
  const groups: Item[][] = [];
  let room = 0;
  for (const item of items) {
    const size = Math.max(sizeOf(item), 256);
    if (size > room) {
      groups.push([]);
      room = 100_000;
    }
    groups.at(-1)?.push(item);
    room -= size;
  }
  return groups;
}
