import { createWriteStream } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import type { PackageEntry } from "../package-source";
import { CHUNK_BYTES } from "../stores/files";
import type { ArchiveFormat } from "./read";
import { tarStream } from "./tar-stream";

/** The same entries give the same bytes. For a zip, each file's content must stay readable until the end. */
export function writeArchive(entries: AsyncIterable<PackageEntry>, format: ArchiveFormat, file: string): Promise<void> {
  if (format === "zip") return writeZip(entries, file);
  return pipeline(tarStream(entries), createGzip({ chunkSize: CHUNK_BYTES }), createWriteStream(file));
}

async function writeZip(entries: AsyncIterable<PackageEntry>, file: string): Promise<void> {
  const { ZipFile }: typeof import("yazl") = require("yazl");
  const all: PackageEntry[] = [];
  for await (const entry of entries) all.push(entry);

  const zip = new ZipFile();
  const output = zip.outputStream as Readable;
  const fail = (error: Error) => output.destroy(error);
  zip.on("error", fail);
  // A zip holds local time, so this is the same in every time zone.
  const time = { mtime: new Date(2000, 0, 1), forceDosTimestamp: true };
  for (const entry of all) {
    if (entry.kind === "directory") {
      zip.addEmptyDirectory(entry.path, { ...time, mode: 0o040000 | entry.mode });
    } else if (entry.kind === "file") {
      zip.addReadStreamLazy(entry.path, { ...time, mode: 0o100000 | entry.mode, size: entry.size }, (provide) =>
        provide(null, Readable.from(entry.content).on("error", fail)),
      );
    } else {
      zip.addBuffer(Buffer.from(entry.target), entry.path, { ...time, mode: 0o120777, compress: false });
    }
  }
  zip.end();
  await pipeline(output, createWriteStream(file));
}
