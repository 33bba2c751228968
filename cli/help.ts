import type { Command } from "commander";

/** Ends a command's help with examples, each given without the program's name. */
export function addExamples(command: Command, ...examples: string[]): void {
  command.addHelpText("after", `\nExamples:\n${examples.map((example) => `  agent-constructs ${example}`).join("\n")}`);
}
