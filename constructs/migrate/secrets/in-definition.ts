import { AgentType, definitionOf } from "../../../core/agent-type";
import { field, mapChildren, type Node, NULL_NODE } from "../../../core/yaml/nodes";
import { parseTree, treeText } from "../trees";
import { findSecrets } from "./in-text";
import { replaceSecrets, type Search } from "./in-tree";

export interface CleanDefinition {
  /** The same type, if it held no secret. */
  readonly type: AgentType;
  /** The defaults that held one, by variable. Only values can hold the reference that takes its place. */
  readonly movedDefaults: ReadonlyMap<string, Node>;
}

/** An installation's own type goes into the project's source too, and may have a password written into it. */
export function withoutSecrets(type: AgentType, search: Search): CleanDefinition {
  let replacements = 0;
  const replace: Search["replace"] = (found) => {
    replacements++;
    return search.replace(found);
  };
  const { variables } = definitionOf(type).declared;
  const movedDefaults = new Map<string, Node>();

  function declaration(node: Node, path: string): Node {
    const variable = variables.get(path);
    if (!variable) return mapChildren(node, (child, name) => declaration(child, path ? `${path}.${name}` : name));
    const before = replacements;
    const fallback = replaceSecrets(field(node, "default") ?? NULL_NODE, { ...search, replace }, path);
    if (replacements === before) return node;
    movedDefaults.set(path, fallback);
    const empty: Node =
      variable.type === "string" ? { kind: "scalar", value: "" } : { kind: "map", entries: new Map() };
    return mapChildren(node, (child, name) => (name === "default" ? empty : child));
  }

  const tree = mapChildren(parseTree(type.text, type.id), (section, name) => {
    if (name === "variables") return declaration(section, "");
    return name === "deployment"
      ? replaceSecrets(section, { known: search.known, isTemplate: true, replace }, name)
      : section;
  });
  const comments = type.text.match(/(?<!\S)#.*/g) ?? [];
  if (replacements === 0 && comments.every((comment) => findSecrets(comment, "", search.known).length === 0)) {
    return { type, movedDefaults };
  }
  return { type: AgentType.fromYaml(treeText(tree), type.id), movedDefaults };
}
