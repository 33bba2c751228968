import { Problems } from "../errors/problems";
import type { Json } from "../rendered";
import { toPlain } from "./nodes";
import { SourceFile } from "./source-file";
import { readTextFile } from "./text-file";
import { readTree } from "./tree";

/** The data in YAML 1.2 or JSON text; null if it is empty. Throws a ValidationError that shows none of its values. */
export function parseYaml(text: string, fileName: string): Json {
  const problems = new Problems();
  const tree = readTree(new SourceFile(fileName, text, "values"), problems);
  problems.throwIfFailed();
  return toPlain(tree);
}

/** The data in a file, in any of the encodings and line ends that people save. */
export function readYamlFile(path: string): Json {
  return parseYaml(readTextFile(path), path);
}
