import { Problems } from "../errors/problems";
import type { Json } from "../rendered";
import { toPlain } from "./nodes";
import { SourceFile } from "./source-file";
import { readTextFile } from "./text-file";
import { readTree } from "./tree";

/** The data in a YAML or JSON file as people save it; null if it is empty. Its errors show none of its values. */
export function readYamlFile(path: string): Json {
  const problems = new Problems();
  const tree = readTree(new SourceFile(path, readTextFile(path), "values"), problems);
  problems.throwIfFailed();
  return toPlain(tree);
}
