// Checks command lines, as help, docs and pipelines show them, against the real definitions. Nothing is run.
import { buildProgram } from "#lib/cli/program";

const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^)]*\)|[^\s'"|&;<>()])+/;
const TOKEN = new RegExp(`(?<=^|\\s)#.*|\\d?[<>]+&?\\s*${WORD.source}|[|&;()\\n]|${WORD.source}`, "g");
/** What may stand before the program's name. */
const LAUNCHER = /^(npx|pnpm|exec|sudo|env|time|if|!|do|then|\$|--?[\w-]*|\w+=.*)$/;

/** The arguments of each `agent-constructs` command in a shell script. */
export function commandsIn(script) {
  const commands = [[]];
  for (const [token] of script.replaceAll("\\\n", " ").matchAll(TOKEN)) {
    if (/^[|&;()\n]$/.test(token)) commands.push([]);
    else if (!/^(#|\d?[<>])/.test(token)) commands.at(-1).push(token.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
  }
  return commands.flatMap((words) => {
    const start = words.findIndex((word) => !LAUNCHER.test(word));
    return words[start] === "agent-constructs" ? [words.slice(start + 1)] : [];
  });
}

/** What the command line says against these arguments, or undefined if it takes them. */
export function usageError(args) {
  const program = buildProgram(args[0]);
  const silent = { writeOut() {}, writeErr() {} };
  program.configureOutput(silent);
  for (const command of program.commands) command.configureOutput(silent).action(() => {});
  try {
    program.parse(args, { from: "user" });
  } catch (error) {
    if (error.exitCode !== 0) return `agent-constructs ${args.join(" ")}: ${error.message}`;
  }
}
