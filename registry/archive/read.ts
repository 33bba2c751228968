import { AgentConstructsError } from "../../core/errors/base";
import { RegistryError } from "../../core/errors/registry-error";
import { quoted } from "../../core/errors/wording";
import type { OperatingSystem } from "../../core/host/plan";
import type { PackageEntry } from "../package-source";
import { storageError } from "../stores/files";
import { checkEntries, type RawEntry } from "./check";

export type ArchiveFormat = "tar.gz" | "zip";

/** The checked entries of an archive, for a target that runs `os`. `name` is for messages. */
export async function* readArchive(
  file: string,
  format: ArchiveFormat,
  os: OperatingSystem,
  name: string,
): AsyncGenerator<PackageEntry> {
  async function* withOurErrors<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item> {
    try {
      yield* items;
    } catch (cause) {
      const error = storageError(cause, `read ${file}`);
      if (error instanceof AgentConstructsError) throw error;
      const why = quoted((cause as Error).message);
      throw new RegistryError("archive-damaged", `${name} is not a sound ${format} archive: ${why}`, { cause });
    }
  }
  for await (const entry of checkEntries(withOurErrors(rawEntries(file, format, name)), os, name)) {
    yield entry.kind === "file" ? { ...entry, content: withOurErrors(entry.content) } : entry;
  }
}

function rawEntries(file: string, format: ArchiveFormat, name: string): AsyncIterable<RawEntry> {
  if (format === "zip") return (require("./zip-reader") as typeof import("./zip-reader")).readZip(file);
  return (require("./tar-reader") as typeof import("./tar-reader")).readTarGz(file, name);
}
