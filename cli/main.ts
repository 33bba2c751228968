#!/usr/bin/env node
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Command, CommanderError, Option } from "commander";
import { ExitStatus } from "./exit-status";
import { reportFailure } from "./output";

/** Each file of `commands/` is the command of that name. */
interface CommandModule {
  define(command: Command): void;
}

function buildProgram(requested: string | undefined): Command {
  const program = new Command("agent-constructs")
    .description("Run observability agents on Kubernetes and on hosts, from agent-type definitions.")
    .version(require("agent-constructs/package.json").version)
    .showHelpAfterError("Run with --help for the usage.")
    .enablePositionalOptions()
    .exitOverride();
  const names = readdirSync(join(__dirname, "commands"))
    .filter((file) => file.endsWith(".js"))
    .map((file) => file.slice(0, -".js".length));
  // Loading one command, and not all, keeps start-up short.
  for (const name of requested && names.includes(requested) ? [requested] : names) {
    const command = program.command(name);
    (require(`./commands/${name}`) as CommandModule).define(command);
    if (!command.options.some(({ long }) => long === "--format")) {
      command.addOption(new Option("--format <format>", "how to print").choices(["text", "json"]).default("text"));
    }
  }
  return program;
}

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
