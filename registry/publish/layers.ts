import { createHash } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileChunks } from "../stores/files";
import type { Blob } from "../stores/store";

/** `title` is the file name that `oras pull` gives the layer. */
export async function fileLayer(mediaType: string, file: string, title: string): Promise<Blob> {
  const hash = createHash("sha256");
  let size = 0;
  for await (const chunk of fileChunks(file)) {
    hash.update(chunk);
    size += chunk.length;
  }
  const annotations = { "org.opencontainers.image.title": title };
  return { descriptor: { mediaType, digest: `sha256:${hash.digest("hex")}`, size, annotations }, file };
}

export async function withWorkFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), "agent-constructs-"));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
