export function quoteForPosix(argv: readonly string[]): string {
  return argv.map((arg) => `'${arg.replaceAll("'", "'\\''")}'`).join(" ");
}

// Where there is no sudo, root needs none: one `sudo: true` then serves a fleet of mixed images.
const THROUGH_SUDO = 'if command -v sudo >/dev/null || [ "$(id -u)" != 0 ]; then set -- sudo -n -H -- "$@"; fi';

/**
 * A command line that runs `argv`, and means the same to sh, csh and fish: sshd hands it to the user's login shell.
 * Those agree on single quotes around printable ASCII but for `'`, `\` and `!`, so all else travels as octal escapes.
 * So does what cmd.exe would act on, since it is sent one such line before we know the shell.
 */
export function posixCommand(argv: readonly string[], sudo = false): string {
  const script = [`set -- ${quoteForPosix(argv)}`, ...(sudo ? [THROUGH_SUDO] : []), 'exec "$@"'].join("; ");
  const escaped = Buffer.from(script)
    .toString("latin1")
    .replace(/[^ -~]|['\\!"%^&|<>]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return `sh -c 'eval "$(printf %b "$1")"' sh '${escaped}'`;
}
