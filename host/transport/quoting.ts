// Command lines that mean the same to every shell that may get them.

export function quoteForPosix(argv: readonly string[]): string {
  return argv.map((arg) => `'${arg.replaceAll("'", "'\\''")}'`).join(" ");
}

// Where there is no sudo, root needs none: one `sudo: true` then serves a fleet of mixed images.
const THROUGH_SUDO = 'if command -v sudo >/dev/null || [ "$(id -u)" != 0 ]; then set -- sudo -n -H -- "$@"; fi';

/** A script for sh that becomes `argv`. */
export function posixScript(argv: readonly string[], sudo = false): string {
  return [`set -- ${quoteForPosix(argv)}`, ...(sudo ? [THROUGH_SUDO] : []), 'exec "$@"'].join("; ");
}

/**
 * A command line that runs a script for sh. sshd hands it to the user's login shell, so it means the same to sh, csh
 * and fish. Those agree on single quotes around printable ASCII but for `'`, `\` and `!`, so all else travels as octal
 * escapes. So does what cmd.exe would act on, since it is sent one such line before we know the shell.
 */
export function posixCommand(script: string): string {
  return `sh -c 'eval "$(printf %b "$1")"' sh '${escapeForPrintf(script)}'`;
}

/** One line, from which `printf %b` gives the text back. */
export function escapeForPrintf(text: string): string {
  return Buffer.from(text)
    .toString("latin1")
    .replace(/[^ -~]|['\\!"%^&|<>]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
}

// Windows' sshd hands a command line to cmd.exe or to PowerShell, and each program splits its own.

/** Quoted for `CommandLineToArgvW` and the C runtime. */
export function windowsCommandLine(argv: readonly string[]): string {
  const quote = (arg: string) => `"${arg.replace(/(\\*)"/g, '$1$1\\"').replace(/(\\+)$/, "$1$1")}"`;
  return argv.map((arg) => (/^[^\s"]+$/.test(arg) ? arg : quote(arg))).join(" ");
}

export function cmdCommand([program = "", ...args]: readonly string[]): string {
  if (/[\r\n]/.test(args.join("")) || /["%\r\n]/.test(program)) throw new TypeError("cmd.exe cannot pass this text");
  // With its quotes escaped too, cmd.exe sees no quoted part, in which a caret would be kept.
  const escaped = windowsCommandLine(args).replace(/[()%!^"<>&|]/g, "^$&");
  return `${/^[\w.:\\-]+$/.test(program) ? program : `"${program}"`} ${escaped}`;
}

/**
 * PowerShell 5.1 mangles the arguments of a program that it calls, and may re-encode its output, so .NET starts it,
 * on the same streams. The text holds no double quote, which releases of sshd pass on in different ways.
 */
export function powerShellCommand([program = "", ...args]: readonly string[]): string {
  return [
    "$ErrorActionPreference = 'Stop'",
    "$start = New-Object Diagnostics.ProcessStartInfo",
    `$start.FileName = ${powerShellString(program)}`,
    `$start.Arguments = ${powerShellString(windowsCommandLine(args))}`,
    "$start.UseShellExecute = $false",
    "$program = [Diagnostics.Process]::Start($start)",
    "$program.WaitForExit()",
    "exit $program.ExitCode",
  ].join("; ");
}

/** Runs of spaces are escaped too, since PowerShell splits its command line at them and joins the parts with one. */
export function powerShellString(text: string): string {
  return `'${text.replace(/[^ -~]|["']|(?<= ) /g, (unit) => `'+[char]${unit.charCodeAt(0)}+'`)}'`;
}
