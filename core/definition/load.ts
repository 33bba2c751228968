import type { Diagnostic } from "../errors/diagnostic";
import { Problems } from "../errors/problems";
import { ValidationError } from "../errors/validation-error";
import { buildHostPlan } from "../host/build";
import { buildObjects } from "../kubernetes/build";
import { PlanBuilder } from "../plan-builder";
import { recordingLookup } from "../templates/outside";
import { isReference, templateOf } from "../templates/parse";
import { Scope } from "../templates/scope";
import { UNKNOWN } from "../values/markers";
import { entriesOf, field, type Node, stringIn, walk } from "../yaml/nodes";
import type { Place, SourceFile } from "../yaml/source-file";
import { readTree } from "../yaml/tree";
import type { Definition, Platform } from "./definition";
import { checkProtocol, checkProtocolInText } from "./protocol";
import { checkShape } from "./shape";
import { type Declarations, readDeclarations } from "./variables";

export interface LoadedDefinition extends Definition {
  readonly namespace: string;
  readonly name: string;
  readonly version: string;
  readonly versionAt?: Place;
  /** The outside references in the definition's own text, such as `nr-env:NAME`, but for a host's holes. */
  readonly outside: readonly string[];
  readonly warnings: readonly Diagnostic[];
}

/** Reads and checks a definition. Throws a ValidationError with every problem found. */
export function loadDefinition(source: SourceFile): LoadedDefinition {
  const problems = new Problems();
  const root = problems.attempt(() => readTree(source, problems));
  if (!root) {
    checkProtocolInText(source);
    throw new ValidationError(problems.diagnostics);
  }
  checkProtocol(root);
  checkShape(root, problems);
  const text = (name: string) => stringIn(field(root, name)) ?? "";
  const [namespace, name, version] = [text("namespace"), text("name"), text("version")];
  const declared = readDeclarations(field(root, "variables"), problems);
  const deployment = field(root, "deployment");
  const platform = platformOf(text("platform"), text("operating_system"));
  if (deployment) warnOfUnused(declared, deployment, problems);
  if (!platform) throw new ValidationError(problems.diagnostics);
  const definition = { id: `${namespace}/${name}:${version}`, platform, declared, deployment };
  const outside = rehearse(definition, problems);
  problems.throwIfFailed();
  const versionAt = field(root, "version")?.at;
  return { ...definition, namespace, name, version, versionAt, outside, warnings: problems.diagnostics };
}

function platformOf(platform: string, system: string): Platform | undefined {
  if (platform === "kubernetes") return platform;
  return platform === "host" && (system === "linux" || system === "windows") ? system : undefined;
}

/**
 * Renders with every value and setting unknown. An unknown passes every check, so what fails now would fail
 * with any values. Gives the outside references that it met.
 */
function rehearse(definition: Definition, problems: Problems): string[] {
  const outside = new Set<string>();
  const { platform, declared } = definition;
  const builder = new PlanBuilder(new Scope(platform, declared.variables, problems, recordingLookup(outside)));
  const settings = {
    agentId: UNKNOWN,
    root: UNKNOWN,
    hostId: UNKNOWN,
    namespace: UNKNOWN,
    agentsNamespace: UNKNOWN,
  } as const;
  (platform === "kubernetes" ? buildObjects : buildHostPlan)(definition, settings, builder, () => {});
  return [...outside];
}

/** A use in a field that we ignore still counts: the definition's author may rely on it elsewhere. */
function warnOfUnused({ details }: Declarations, deployment: Node, problems: Problems): void {
  const unused = new Map(details);
  walk(deployment, (parent) => {
    for (const node of [parent, ...entriesOf(parent).map(({ key }) => key)]) {
      const references = (node.kind === "scalar" && templateOf(node)?.filter(isReference)) || [];
      for (const { namespace, key } of references) if (namespace === "nr-var") unused.delete(key);
    }
  });
  for (const [variable, { at }] of unused) {
    problems.warn("unused-variable", `${variable} is declared, but nothing refers to it`, { at, variable });
  }
}
