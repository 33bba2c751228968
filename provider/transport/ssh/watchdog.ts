import type { Master } from "./master";
import { letExit } from "./openssh";
import { scriptCommand } from "./requests";

/** ssh gives up on a server that has missed `count` keep-alives, sent `seconds` apart. */
export interface KeepAlive {
  readonly seconds: number;
  readonly count: number;
}

/** Makes a POSIX host give up on a silent link too, after twice as long. Nothing waits for it, or needs it to start. */
export function startWatchdog(master: Master, { seconds, count }: KeepAlive): void {
  if (!(seconds > 0 && count > 0)) return;
  const { child } = master.launch([], scriptCommand("watchdog.sh", [String(2 * seconds * count)]));
  const heartbeat = setInterval(() => child.stdin.write("\n"), 1000 * seconds).unref();
  child.once("close", () => clearInterval(heartbeat));
  child.stdout.resume();
  child.stderr.resume();
  letExit(child);
}
