#!/usr/bin/env node
import { CommanderError } from "commander";
import { ExitStatus } from "./exit-status";
import { reportFailure } from "./output";
import { buildProgram } from "./program";

async function main(): Promise<void> {
  const program = buildProgram(process.argv[2]);
  let format = "text";
  program.hook("preAction", (_, command) => {
    format = command.opts().format;
  });
  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? ExitStatus.done : ExitStatus.wrongUsage;
    } else {
      reportFailure(error, format);
      process.exitCode = ExitStatus.failed;
    }
  }
}

// A reader such as `head` may close the pipe early. The work goes on, so that no change stops half way.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}
void main();
