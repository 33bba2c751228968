// As much of cmd.exe, the login shell of Windows' sshd, as the SSH transport needs: echo, `&`, carets and one program.
import { spawnSync } from "node:child_process";
import { writeSync } from "node:fs";

/** The C runtime's rules. */
function split(line) {
  return line
    .match(/(?:"(?:\\.|[^"\\])*"|[^\s"])+/g)
    .map((word) =>
      word.replace(/(\\*)"/g, (_, slashes) => slashes.slice(0, slashes.length >> 1) + (slashes.length % 2 ? '"' : "")),
    );
}

const line = process.env.SSH_ORIGINAL_COMMAND;
if (line.length > 8191) throw new Error("The command line is too long.");
for (const command of line.replaceAll("%OS%", "Windows_NT").match(/(?:\^.|>&|[^&])+/g)) {
  const text = command.trim().replace(/\^(.)/g, "$1");
  const [, said, toStderr] = /^echo (.*?)(1>&2)?$/.exec(text) ?? [];
  if (said !== undefined) {
    writeSync(toStderr ? 2 : 1, `${said}\r\n`);
  } else {
    const [program, ...args] = split(text);
    process.exitCode = spawnSync(program, args, { stdio: "inherit" }).status ?? 9009;
  }
}
