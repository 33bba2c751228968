import { Header, type HeaderData } from "tar/header";
import { Pax } from "tar/pax";
import type { PackageEntry } from "../package-source";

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
