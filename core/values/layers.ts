import type { Declarations } from "../definition/variables";
import type { Problems } from "../errors/problems";
import { alternatives, nearestName, quoted } from "../errors/wording";
import { describe, type Entry, isNull, mapChildren, type Node } from "../yaml/nodes";
import { fromProgram } from "./from-program";
import { Secret } from "./markers";
import { asType } from "./types";
import { contentOf } from "./values-file";

/** The value that each variable is given, by path. Every layer is checked, and the last that sets a variable wins. */
export function mergeLayers(values: unknown, declared: Declarations, problems: Problems): Map<string, Node> {
  const given = new Map<string, Node>();

  function readGroup(node: Node, members: Declarations["tree"], path: string): void {
    if (node.kind === "unknown") {
      for (const member of members) read(node, member);
    } else if (node.kind === "map") {
      for (const entry of node.entries.values()) {
        const member = declared.byPath.get(path ? `${path}.${entry.name}` : entry.name);
        if (member?.name === entry.name) read(entry.value, member);
        else reportUnknown(entry, members, path);
      }
    } else if (!isNull(node)) {
      const wanted = members.length > 0 ? `a map that sets ${alternatives(members.map(({ name }) => name))}` : "a map";
      const message = `${path || "values"} must be ${wanted}, not ${describe(node)}`;
      problems.error("wrong-type", message, { at: node.at, variable: path });
    }
  }

  function read(node: Node, member: Declarations["tree"][number]): void {
    const variable = member.path;
    if (member.kind === "group") readGroup(node, member.members, variable);
    else if (!isNull(node)) {
      const refuse = (why: string, { at }: Node) =>
        problems.error("wrong-type", `${variable} ${why}`, { at, variable });
      given.set(variable, asType(node, member.type, refuse));
    }
  }

  function reportUnknown({ name, key }: Entry, siblings: Declarations["tree"], group: string): void {
    // With the space missing from `password: hunter2`, the value is part of the key.
    const shownName = name.replace(/([:=]).+/s, "$1…");
    const variable = group ? `${group}.${shownName}` : shownName;
    const names = siblings.map((sibling) => sibling.name);
    const isDotted = declared.byPath.has(variable);
    const elsewhere = () => [...declared.byPath.values()].find((other) => other.name === name)?.path;
    const suggestion = isDotted ? undefined : (nearestName(name, names) ?? elsewhere());
    const known = names.length > 0 ? `; ${group || "the type"} takes ${alternatives(names)}` : "; the type has none";
    const hint = isDotted ? "; nest the names instead of joining them with dots" : suggestion ? "" : known;
    problems.error("unknown-variable", `unknown variable ${quoted(variable)}${hint}`, {
      at: key.at,
      variable,
      suggestion,
    });
  }

  for (const layer of layersOf(values, problems, undefined)) readGroup(layer, declared.tree, "");
  return given;
}

function layersOf(values: unknown, problems: Problems, secret: true | undefined, nested = false): Node[] {
  if (values instanceof Secret) return layersOf(values.reveal(), problems, true, nested);
  if (Array.isArray(values) && !nested) return values.flatMap((layer) => layersOf(layer, problems, secret, true));
  const file = contentOf(values);
  if (!file) return [fromProgram(values, problems, { name: "values", secret })];
  problems.add(file.errors);
  return [secret ? asSecret(file.tree) : file.tree];
}

function asSecret(node: Node): Node {
  return { ...mapChildren(node, asSecret), secret: true };
}
