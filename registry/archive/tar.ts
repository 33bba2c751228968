import { createReadStream } from "node:fs";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { Header, type HeaderData } from "tar/header";
import { Parser } from "tar/parse";
import { Pax } from "tar/pax";
import type { ReadEntry } from "tar/read-entry";
import type { PackageEntry } from "../package-source";
import { CHUNK_BYTES } from "../stores/files";
import { MAX_UNPACKED_BYTES, type RawEntry, unpackedTooLarge } from "./check";

/** Room for headers and padding, beyond the limit on the files themselves. */
const MAX_TAR_BYTES = MAX_UNPACKED_BYTES + 1024 ** 3;
const COMPRESSED_CHUNK_BYTES = 1.5 * CHUNK_BYTES;
/** About what a chunk of a program inflates to, so that it takes one trip to the thread pool. */
const INFLATED_CHUNK_BYTES = 4 * COMPRESSED_CHUNK_BYTES;
/** With room for a chunk on either side, inflating need not wait while the last one is hashed and sent. */
const INFLATING = {
  chunkSize: INFLATED_CHUNK_BYTES,
  readableHighWaterMark: INFLATED_CHUNK_BYTES,
  writableHighWaterMark: 2 * COMPRESSED_CHUNK_BYTES,
};

export async function* readTarGz(file: string | Buffer, name: string): AsyncGenerator<RawEntry> {
  const pieces = headersAndData(file, name);
  async function* content(size: number): AsyncGenerator<Buffer> {
    for (let left = size; left > 0; ) {
      const { value } = await pieces.next();
      if (!Buffer.isBuffer(value)) throw new Error("it ends in the middle of a file");
      left -= value.length;
      yield value;
    }
  }
  // Data that the caller did not read is passed over here.
  for await (const piece of pieces) if (!Buffer.isBuffer(piece)) yield rawEntry(piece, content(piece.size));
}

function rawEntry(
  { type, path, mode = 0o644, size, linkpath = "" }: ReadEntry,
  content: AsyncIterable<Buffer>,
): RawEntry {
  switch (type) {
    case "File":
    case "OldFile":
    case "ContiguousFile":
      return { kind: "file", path, mode, size, content };
    case "Directory":
      return { kind: "directory", path, mode };
    case "SymbolicLink":
      return { kind: "symlink", path, target: linkpath };
    case "Link":
      return { kind: "hardlink", path, target: linkpath };
    default:
      return { kind: "other", path, what: `of the kind ${type}, and not a file, a directory or a link` };
  }
}

/** Feeds the parser one chunk at a time, so that the consumer sets the pace. Inflating runs ahead on another thread. */
async function* headersAndData(file: string | Buffer, name: string): AsyncGenerator<ReadEntry | Buffer, void> {
  const pieces: (ReadEntry | Buffer)[] = [];
  let failure: Error | undefined;
  let ended = false;
  const parser = new Parser({ strict: true, zstd: false, brotli: false })
    .on("entry", (entry: ReadEntry) => {
      // A global header can give another size than the parser goes by. The excess would pass for entries of its own.
      if (entry.size !== entry.remain) failure ??= new Error("an entry has two sizes");
      pieces.push(entry);
      entry.on("data", (data) => pieces.push(data));
    })
    .on("ignoredEntry", (entry: ReadEntry) => pieces.push(entry))
    .on("meta", (text: string) => {
      if (/^\d+ GNU\.sparse\./m.test(text)) failure ??= new Error("it holds a sparse file");
    })
    .on("eof", () => {
      ended = true;
    })
    .on("error", (error: Error) => {
      failure ??= error;
    });

  let size = 0;
  const compressed = Buffer.isBuffer(file)
    ? Readable.from(file)
    : createReadStream(file, { highWaterMark: COMPRESSED_CHUNK_BYTES });
  for await (const chunk of pipeline(compressed, createGunzip(INFLATING), () => {})) {
    // The parser would inflate a second layer itself, all at once.
    if (size === 0 && chunk[0] === 0x1f) throw new Error("it is compressed twice");
    size += chunk.length;
    if (size > MAX_TAR_BYTES) throw unpackedTooLarge(name);
    if (!ended) parser.write(chunk);
    if (failure) throw failure;
    yield* pieces.splice(0);
  }
  if (!ended) parser.end();
  if (failure) throw failure;
}

const BLOCK = 512;
const TYPES = { file: "File", directory: "Directory", symlink: "SymbolicLink", hardlink: "Link" } as const;
/** One time for all, so that the same entries give the same bytes. GNU tar warns of a time of zero. */
const MTIME = new Date("2000-01-01T00:00:00Z");

/** Checked entries as an uncompressed tar stream, with no owners and no times. If `entries` throws, so does this. */
export async function* tarStream(
  entries: AsyncIterable<PackageEntry> | Iterable<PackageEntry>,
): AsyncGenerator<Uint8Array> {
  for await (const entry of entries) {
    yield headerOf(entry);
    if (entry.kind !== "file") continue;
    yield* entry.content;
    if (entry.size % BLOCK > 0) yield Buffer.alloc(BLOCK - (entry.size % BLOCK));
  }
  yield Buffer.alloc(2 * BLOCK);
}

function headerOf(entry: PackageEntry): Buffer {
  const fields: HeaderData = {
    path: entry.path,
    linkpath: "target" in entry ? entry.target : undefined,
    size: entry.kind === "file" ? entry.size : 0,
    mtime: MTIME,
  };
  const mode = "mode" in entry ? entry.mode : 0o777;
  const block = Buffer.alloc(BLOCK);
  const needsPax = new Header({ ...fields, type: TYPES[entry.kind], mode, uid: 0, gid: 0 }).encode(block);
  return needsPax ? Buffer.concat([new Pax(fields).encode(), block]) : block;
}
