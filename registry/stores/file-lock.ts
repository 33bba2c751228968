import { mkdir, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { storageError } from "./files";

/** A holder only rewrites one small file, so a lock this old is a killed process's. */
const STALE_AFTER_MS = 10_000;

/** Makes processes take turns at reading, changing and writing `file`. */
export async function withFileLock(file: string, change: () => Promise<void>): Promise<void> {
  const lock = `${file}.busy`;
  try {
    await mkdir(dirname(file), { recursive: true });
    while (!(await tryLock(lock))) await sleep(20);
  } catch (error) {
    throw storageError(error, `write ${file}`);
  }
  try {
    await change();
  } finally {
    await rm(lock, { recursive: true, force: true });
  }
}

async function tryLock(lock: string): Promise<boolean> {
  try {
    await mkdir(lock);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  const held = await stat(lock).catch(() => undefined);
  if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_AFTER_MS) await rm(lock, { recursive: true, force: true });
  return false;
}
