import { Unavailable } from "../../scripts/tools/cache.mjs";

/**
 * Options for `describe` or `test`: a skip that says why, if `prepare` throws `Unavailable`.
 * Under CI=true nothing may be skipped, so the error stands.
 */
export function needs(prepare) {
  try {
    prepare();
    return {};
  } catch (error) {
    if (error instanceof Unavailable && process.env.CI !== "true") return { skip: error.message };
    throw error;
  }
}

export function requireLinux() {
  if (process.platform !== "linux") throw new Unavailable("needs Linux");
}

export function requireRoot() {
  requireLinux();
  if (process.getuid() !== 0) throw new Unavailable("needs root");
}
