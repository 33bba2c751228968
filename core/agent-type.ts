import type { Platform } from "./definition/definition";
import { type LoadedDefinition, loadDefinition } from "./definition/load";
import type { Variable, VariableGroup } from "./definition/variables";
import type { Diagnostic } from "./errors/diagnostic";
import { fatal } from "./errors/problems";
import { SourceFile } from "./yaml/source-file";
import { readTextFile } from "./yaml/text-file";

const ENV_PREFIX = "nr-env:";
const definitions = new WeakMap<AgentType, LoadedDefinition>();

/** A checked definition of how to configure and run one kind of agent on one platform. */
export class AgentType {
  /** Loads the definition at `path`. Throws a ValidationError that lists every problem in it. */
  static fromFile(path: string): AgentType {
    return AgentType.fromYaml(readTextFile(path), path);
  }

  /** Loads a definition from YAML text. `fileName` is for messages; it defaults to `definition.yaml`. */
  static fromYaml(text: string, fileName = "definition.yaml"): AgentType {
    return new AgentType(new SourceFile(fileName, text, "definition"));
  }

  /** `NAMESPACE/NAME:VERSION` */
  readonly id: string;
  readonly namespace: string;
  readonly name: string;
  /** The definition's version, not the agent's. */
  readonly version: string;
  readonly platform: Platform;
  /** The definition's text, with no byte-order mark and with `\n` line ends. */
  readonly text: string;
  /** The top of the tree of variables, in the definition's order. */
  readonly variables: readonly (Variable | VariableGroup)[];
  /** The `nr-env` names that the definition itself needs, sorted. Values may need more. */
  readonly envNames: readonly string[];
  /** What is amiss in the definition, but does not keep it from being used. */
  readonly warnings: readonly Diagnostic[];

  private constructor(source: SourceFile) {
    const definition = loadDefinition(source);
    definitions.set(this, definition);
    this.id = definition.id;
    this.namespace = definition.namespace;
    this.name = definition.name;
    this.version = definition.version;
    this.platform = definition.platform;
    this.text = source.text;
    this.variables = definition.declared.tree;
    this.envNames = definition.outside
      .flatMap((reference) => (reference.startsWith(ENV_PREFIX) ? reference.slice(ENV_PREFIX.length) : []))
      .sort();
    this.warnings = definition.warnings;
  }
}

declare const runsOn: unique symbol;

/** Any loaded type, unless it is declared as a `KubernetesAgentType`. */
export type HostAgentType = AgentType & { readonly [runsOn]?: "host" };

/** Any loaded type, unless it is declared as a `HostAgentType`. */
export type KubernetesAgentType = AgentType & { readonly [runsOn]?: "kubernetes" };

export function definitionOf(type: AgentType): LoadedDefinition {
  const definition = definitions.get(type);
  if (definition) return definition;
  throw fatal("invalid-setting", "type must be an AgentType, as AgentType.fromFile and AgentType.fromYaml give");
}
