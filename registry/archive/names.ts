import type { OperatingSystem } from "../../core/host/plan";

const MAX_PATH_BYTES = 1024;
const MAX_NAME_BYTES = 255;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?$/i;
/** As in PROGRA~1, which may be another name of some other entry. */
const WINDOWS_SHORT_NAME = /^[^.]{1,6}~\d{1,6}(\.[^.]{1,3})?$/;

/** The parts of a path, without the empty ones and `.`. */
export function partsOf(path: string, os: OperatingSystem): string[] {
  return path.split(os === "windows" ? /[\\/]/ : "/").filter((part) => part !== "" && part !== ".");
}

/** Two paths with the same identity are one file on the target. */
export function identityOf(parts: readonly string[], os: OperatingSystem): string {
  return os === "windows" ? parts.join("/").toUpperCase() : parts.join("/");
}

/** Why the target cannot take this as a relative path, if it cannot. `..` is left to the caller. */
export function pathProblem(path: string, os: OperatingSystem): string | undefined {
  if (path.startsWith("/") || (os === "windows" && /^(\\|[a-z]:)/i.test(path))) return "is an absolute path";
  if (/\p{Cc}/u.test(path)) return "has a control character";
  const parts = partsOf(path, os);
  if (Buffer.byteLength(path) > MAX_PATH_BYTES || parts.some((part) => Buffer.byteLength(part) > MAX_NAME_BYTES)) {
    return "is too long";
  }
  if (os === "windows" && parts.some((part) => part !== ".." && isBadOnWindows(part))) {
    return "is not a name that Windows allows";
  }
  return undefined;
}

function isBadOnWindows(name: string): boolean {
  return /[<>:"|?*]|[. ]$/.test(name) || WINDOWS_DEVICE.test(name) || WINDOWS_SHORT_NAME.test(name);
}
