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
