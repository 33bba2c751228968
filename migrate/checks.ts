// What would go wrong in the project. It is best learnt before Agent Control is stopped.
import { describeKey } from "../cluster/objects";
import { outsideReferences } from "../core/render";
import { checkByRendering } from "../core/validate";
import type { Variants } from "../core/values/resolve";
import { ValuesFile } from "../core/values/values-file";
import type { Placement } from "./options";
import type { Parameter } from "./parameters";
import { type Report, shownKey } from "./report";
import type { MigratedAgent } from "./secrets/extract";
import { ENVIRONMENT_FILE, type Environment, isSettingVariable } from "./source/environment";
import type { ChartRelease } from "./source/installation";

/** The sub-agents, as the project declares them. */
export interface ProjectAgents {
  readonly agents: readonly MigratedAgent[];
  readonly placement: Placement;
  readonly variants: Variants | undefined;
}

export function checkAgents(
  { agents, placement, variants }: ProjectAgents,
  resolvable: string[],
  report: Report,
): void {
  for (const { id, type, values: text } of agents) {
    // We are stricter than an installation may have been.
    const file = `values/${id}.yaml`;
    const values = ValuesFile.fromYaml(text, file);
    for (const { severity, location, message } of checkByRendering(type, { values, variants, root: placement.root })) {
      const place = location?.file === file ? `${file}:${location.line}` : file;
      if (severity === "error") report.notes.push(`Fix ${place} first: ${message}.`);
    }
    // The references in values have become parameters. Those in a definition stay as they are.
    for (const reference of outsideReferences(type, {})) {
      if (resolvable.some((namespace) => reference.startsWith(`${namespace}:`))) continue;
      report.notes.push(`Give ${id} a function in resolvers: its type needs \${${reference}}.`);
    }
  }
}

export function checkParameters(
  parameters: readonly Parameter[],
  { target }: Placement,
  release: ChartRelease | undefined,
  report: Report,
): void {
  for (const { name, origin, variable } of parameters) {
    const { value = "", keptIn } = variable;
    // The chart's own Secret goes with the chart. Any other stays, and its owner may expect the project to follow it.
    if (keptIn && keptIn.name !== release?.licenseSecret) {
      report.notes.push(`${name} is a copy of ${describeKey(keptIn)}. When that changes, change the copy too.`);
    }
    // Flux substitutes into YAML text, between single quotes, and drops newlines.
    if (target === "cdk8s" && /['\n]/.test(value)) {
      report.notes.push(
        `${name} (${origin}) holds a newline or a single quote, which a Flux Kustomization cannot fill in. \`npm run apply\` can.`,
      );
    }
  }
}

export function checkVariablesAreUsed(env: Environment, agents: readonly MigratedAgent[], report: Report): void {
  for (const name of env.keys()) {
    if (isSettingVariable(name) || agents.some((agent) => agent.env.has(name))) continue;
    report.notCarriedOver.push(
      `The variable ${shownKey(name)} of ${ENVIRONMENT_FILE}: no sub-agent refers to it, and the agents' processes will not inherit it.`,
    );
  }
}
