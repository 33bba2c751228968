import { type Command, Option } from "commander";
import { generate, type PlannedModule } from "../../constructs/generator/generate";
import { describeType } from "../../constructs/generator/header";
import type { Target } from "../../constructs/generator/module";
import { writeOutput } from "../../constructs/generator/write";
import { loadDefinitionFiles } from "../../core/definition-files";
import { addExamples } from "../help";
import { printJson, stderrReporter } from "../output";

export function define(command: Command): void {
  command
    .summary("write typed constructs for agent types")
    .argument("<source...>", "definition files, or folders that hold them")
    .addOption(new Option("--target <target>").choices(["cdk8s", "pulumi"]).makeOptionMandatory())
    .option("--out <directory>", "where the modules go", "imports")
    .action((sources: string[], flags: { target: Target; out: string; format: string }) => {
      const definitions = loadDefinitionFiles(sources, stderrReporter);
      const { modules } = generate(definitions, sources, flags, stderrReporter);
      for (const { path, text } of modules) writeOutput(path, text);
      if (flags.format === "json") printJson({ modules: modules.map(({ path }: PlannedModule) => path) });
      else for (const module of modules) console.log(`${module.path}: ${describeType(module)}`);
    });
  addExamples(command, "import ./agent-types --target pulumi");
}
