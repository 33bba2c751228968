import type { Client } from "./client";

/** ssh gives up on a server that has missed `count` keep-alives, sent `seconds` apart. 0 seconds means never. */
export interface KeepAlive {
  readonly seconds: number;
  readonly count: number;
}

/** The host gives up on a silent link too, after twice as long. */
export function watchdogSeconds({ seconds, count }: KeepAlive): number {
  return 2 * seconds * count;
}

/** Tells watchdog.sh that we are here, for as long as its client lasts, without keeping this process alive. */
export function feedWatchdog(client: Client, { seconds }: KeepAlive): void {
  const heartbeat = setInterval(() => client.stdin.write("\n"), 1000 * seconds).unref();
  const stop = () => clearInterval(heartbeat);
  client.ended.then(stop, stop);
  client.stdout.resume();
  client.stderr.resume();
  client.letExit();
}
