import { type Command, CommanderError } from "commander";
import { ExitStatus } from "./exit-status";
import { reportFailure } from "./output";

/** Runs the process's command line, and sets its exit status. */
export async function run(program: Command): Promise<void> {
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
