// The commands and flags that users' pipelines rely on, without their descriptions.
import { buildProgram } from "#lib/cli/program";

const INTRODUCTION = `# Public API: the command line

Written by \`npm run reports\`. A removed or narrowed line here may break users' pipelines.`;

export function commandLineReport() {
  const sections = buildProgram().commands.map((command) => {
    const lines = [`agent-constructs ${command.name()} ${command.usage()}`, ...command.options.map(describe).sort()];
    return `## \`${command.name()}\`\n\n\`\`\`text\n${lines.join("\n  ")}\n\`\`\``;
  });
  return `${[INTRODUCTION, ...sections].join("\n\n")}\n`;
}

function describe({ flags, mandatory, argChoices, defaultValue, presetArg, envVar, conflictsWith }) {
  const facts = [
    mandatory && "required",
    argChoices && `one of ${argChoices.join(", ")}`,
    defaultValue !== undefined && `default ${JSON.stringify(defaultValue)}`,
    presetArg !== undefined && `alone ${JSON.stringify(presetArg)}`,
    envVar && `or ${envVar}`,
    conflictsWith.length > 0 && `not with ${conflictsWith.join(", ")}`,
  ].filter(Boolean);
  return facts.length > 0 ? `${flags}  (${facts.join("; ")})` : flags;
}
