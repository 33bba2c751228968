import type { Command } from "commander";
import { AgentType } from "../../core/agent-type";
import { FORMAT_SCHEMA } from "../../core/definition/schema";
import type { Variants } from "../../core/values/resolve";
import { valuesSchema } from "../../core/values/schema";
import { addExamples } from "../help";
import { printJson } from "../output";
import { variantOption } from "../render-options";

export function define(command: Command): void {
  command
    .summary("print the JSON Schema of a type's values, or of the format")
    .description("Prints JSON Schema for editors: of the values of TYPE, or without TYPE, of definitions themselves.")
    .argument("[type]", "an agent type's definition file")
    .option("--partial", "require no variable, for a values file that is one layer of several")
    .addOption(variantOption())
    .action((path: string | undefined, { partial, variant }: { partial?: boolean; variant?: Variants }) => {
      if (path !== undefined) printJson(valuesSchema(AgentType.fromFile(path), { partial, variants: variant }));
      else if (partial || variant) command.error("error: --partial and --variant need a TYPE");
      else printJson(FORMAT_SCHEMA);
    });
  addExamples(command, "schema probe.yaml > probe.values.schema.json", "schema > agent-type.schema.json");
}
