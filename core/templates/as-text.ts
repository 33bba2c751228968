import { type Node, walk } from "../yaml/nodes";
import { yamlNumber } from "../yaml/scalars";
import { type Sequel, writeTree } from "../yaml/write";
import { literal, type Marks, mergeMarks, type Text, UNKNOWN_TEXT } from "./text";

/** A value as text: a string as it is, another scalar as it was spelt, and a list or map as block-style YAML. */
export function asText(node: Node, sequel: Sequel = "nothing"): Text {
  if (node.kind === "text") return node.text;
  const { secret } = node;
  if (node.kind === "unknown") return { ...UNKNOWN_TEXT, secret };
  if (node.kind !== "scalar") return { ...marksWithin(node), parts: writeTree(node, sequel) };
  const { value, spelling } = node;
  if (typeof value === "string") return literal(value, { secret });
  return literal(spelling || (typeof value === "number" ? yamlNumber(value) : String(value)), { secret });
}

function marksWithin(root: Node): Marks {
  let marks: Marks = {};
  walk(root, (node) => {
    if (node.kind === "text") marks = mergeMarks(marks, node.text);
    else if (node.secret || node.kind === "unknown") {
      marks = mergeMarks(marks, { secret: node.secret, unknown: node.kind === "unknown" });
    }
  });
  return marks;
}

export function textNode(text: Text, { at }: Pick<Node, "at"> = {}): Node {
  return { kind: "text", text, at, secret: text.secret };
}
