import { lstat, readdir, readlink } from "node:fs/promises";
import { join } from "node:path";
import { RegistryError } from "../../core/errors/registry-error";
import { fileChunks } from "../stores/files";
import type { RawEntry } from "./check";

/** The content of a folder, in an order and with modes that do not depend on the machine's locale or usual umask. */
export async function* readFolder(root: string, inside = ""): AsyncGenerator<RawEntry> {
  for (const name of (await readdir(join(root, inside))).sort()) {
    const path = inside + name;
    const file = join(root, path);
    const stats = await lstat(file);
    const mode = stats.mode & 0o755;
    if (stats.isDirectory()) {
      yield { kind: "directory", path, mode };
      yield* readFolder(root, `${path}/`);
    } else if (stats.isFile()) {
      yield { kind: "file", path, mode, size: stats.size, content: exactly(stats.size, file) };
    } else if (stats.isSymbolicLink()) {
      yield { kind: "symlink", path, target: await readlink(file) };
    } else {
      yield { kind: "other", path, what: "not a file, a directory or a link" };
    }
  }
}

async function* exactly(size: number, file: string): AsyncGenerator<Buffer> {
  let read = 0;
  for await (const chunk of fileChunks(file)) {
    read += chunk.length;
    yield chunk;
  }
  if (read !== size) throw new RegistryError("registry-storage", `${file} changed while it was being packed`);
}
