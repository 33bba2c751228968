// The commands that editors and commit hooks run all the time. The build bundles this file with all that it imports.
import * as render from "./commands/render";
import * as schema from "./commands/schema";
import * as validate from "./commands/validate";
import { buildProgram, type CommandModule } from "./program";
import { run } from "./run";

const COMMANDS: Readonly<Record<string, CommandModule>> = { render, schema, validate };

/** `afterWork` is called if the command has got to its end. */
export function runQuick(name: string, afterWork: () => void): Promise<void> {
  return run(buildProgram(name, () => COMMANDS[name] as CommandModule).hook("postAction", afterWork));
}
