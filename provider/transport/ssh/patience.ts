import { setTimeout as sleep } from "node:timers/promises";
import type { Reporter } from "../../../core/reporter";
import type { Login } from "./login";
import { LoginFailure } from "./login-failure";

const DEFAULT_ATTEMPTS = 10;
// Fewer than the five failures at which fail2ban shuts a client out.
const ATTEMPTS_WITH_A_REFUSED_KEY = 4;

/** Repeats `attempt` while it throws a `LoginFailure` that a booting machine may cause, within the dial limits. */
export async function patiently<T>(
  attempt: () => Promise<T>,
  { login, reporter, signal }: { login: Login; reporter: Reporter; signal: AbortSignal },
): Promise<T> {
  let booting = false;
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt();
    } catch (failure) {
      signal.throwIfAborted();
      if (!(failure instanceof LoginFailure)) throw failure;
      const { outlook, hop } = failure;
      booting ||= outlook === "booting";
      const given = hop.endpoint.dialErrorLimit ?? login.target.endpoint.dialErrorLimit;
      const limit = given ?? (booting ? DEFAULT_ATTEMPTS : ATTEMPTS_WITH_A_REFUSED_KEY);
      const hopeless = outlook === "hopeless" || (outlook === "wants-password" && !booting);
      if (hopeless || (limit !== -1 && attempts >= limit)) throw failure.toError(attempts);
      const seconds = Math.min(2 ** (attempts - 1), 10);
      reporter.progress(`${failure.message}; trying again in ${seconds} s`);
      await sleep(1000 * seconds, undefined, { signal });
    }
  }
}
