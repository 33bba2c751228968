import { rmSync } from "node:fs";

/** What must not outlive this process. */
export interface Leftovers {
  /** Each leads a process group, which holds its `ProxyCommand` too. */
  readonly pids: readonly number[];
  readonly folders: readonly string[];
}

export function clearAway({ pids, folders }: Leftovers): void {
  for (const pid of pids) {
    try {
      process.kill(process.platform === "win32" ? pid : -pid);
    } catch {
      // It has ended already.
    }
  }
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
