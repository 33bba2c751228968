import { withFileLock } from "../stores/file-lock";
import { writeAtomically } from "../stores/files";
import { formatLock, type Lock, readLock } from "./lock-file";

/** Writes what differs between `before` and `after`, keeping whatever another import has added meanwhile. */
export function saveLock(file: string, before: Lock, after: Lock): Promise<void> {
  return withFileLock(file, async () => {
    const lock = readLock(file);
    for (const section of Object.keys(lock) as (keyof Lock)[]) {
      const changed = Object.entries(after[section]).filter(
        ([name, pin]) => JSON.stringify(pin) !== JSON.stringify(before[section][name]),
      );
      Object.assign(lock[section], Object.fromEntries(changed));
    }
    await writeAtomically(file, formatLock(lock));
  });
}
