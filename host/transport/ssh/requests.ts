// What we ask of a host, each with the sign that it has begun. All output before that sign is the login shell's.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadPowerShell } from "../../powershell/script";
import { cmdCommand, posixCommand, posixScript, powerShellCommand, powerShellString } from "../quoting";
import { hostAndPort } from "./address";
import { options } from "./openssh";

export type Shell = "posix" | "cmd" | "powershell";

export interface SshRequest {
  readonly options?: readonly string[];
  /** For the login shell. */
  readonly command?: string;
  /** For sh, in place of a command. A session that has been greeted can run it. */
  readonly script?: string;
  /** It has begun when this stream has matched the pattern. */
  readonly begins: readonly ["stdout" | "stderr", RegExp];
}

const MARK = `ready-${randomBytes(6).toString("hex")}`;
export const MARK_LINE = new RegExp(`${MARK} *\\r?\\n`);

/**
 * Shows which shell answers: only cmd.exe expands `%OS%`, and only PowerShell prints a line for each word. On a POSIX
 * host the session then runs a script, which comes as the first line of its input. cmd.exe merely echoes that part,
 * and PowerShell does not find it.
 */
export const GREETING: SshRequest = {
  command: `echo ${MARK} %OS% $HOME ${MARK} ; ${posixCommand('IFS= read -r line && eval "$(printf %b "$line")"')}`,
  begins: ["stdout", new RegExp(`${MARK}(\\s.*)${MARK}`, "s")],
};

export function watchdogScript(seconds: number): string {
  return scriptRunning("watchdog.sh", [String(seconds)]);
}

export function shellOf([, answer = ""]: RegExpExecArray): Shell {
  if (answer.startsWith(" Windows_NT")) return "cmd";
  // PowerShell as the login shell of a Linux host takes the POSIX command line.
  return /^\r?\n%OS%\r?\n(?!\/)/.test(answer) ? "powershell" : "posix";
}

export function programRequest(shell: Shell, argv: readonly string[], sudo: boolean): SshRequest {
  const begins = ["stdout", MARK_LINE] as const;
  if (shell === "posix") {
    const script = posixScript(["sh", "-c", `echo ${MARK} >&2; echo ${MARK}; exec "$@"`, "sh", ...argv], sudo);
    return { script, begins };
  }
  const command = {
    cmd: () => `echo ${MARK} 1>&2& echo ${MARK}& ${cmdCommand(argv)}`,
    powershell: () =>
      `[Console]::Error.WriteLine('${MARK}'); [Console]::Out.WriteLine('${MARK}'); ${powerShellCommand(argv)}`,
  }[shell]();
  return { command, begins };
}

/** It uses none of sshd's sessions. Only ssh's debug output tells that the port has accepted. */
export function forwardRequest(host: string, port: number): SshRequest {
  return {
    options: [...options({ LogLevel: "DEBUG2" }), "-W", hostAndPort(host, port)],
    begins: ["stderr", /master session id: |channel \d+: open confirm /],
  };
}

export function relayRequest(shell: Shell, host: string, port: number): SshRequest {
  const begins = ["stdout", MARK_LINE] as const;
  if (shell === "posix")
    return { command: posixCommand(scriptRunning("relay.sh", [MARK, host, String(port)])), begins };
  const call = `& {\n${loadPowerShell(join(__dirname, "relay.ps1"))}} ${MARK} (${powerShellString(host)}) ${port}`;
  const encoded = Buffer.from(call, "utf16le").toString("base64");
  const argv = ["powershell.exe", "-NoProfile", "-NonInteractive", "-InputFormat", "None", "-EncodedCommand", encoded];
  return { command: shell === "cmd" ? cmdCommand(argv) : powerShellCommand(argv), begins };
}

/** Runs one of the shell scripts beside this file. */
function scriptRunning(name: string, args: readonly string[]): string {
  const script = readFileSync(join(__dirname, name), "utf8");
  return posixScript(["sh", "-c", script, name, ...args]);
}
