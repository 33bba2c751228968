import type { Diagnostic } from "../errors/diagnostic";
import { Problems } from "../errors/problems";
import { ValidationError } from "../errors/validation-error";
import { type Node, UNKNOWN_NODE } from "../yaml/nodes";
import { SourceFile } from "../yaml/source-file";
import { readTextFile } from "../yaml/text-file";
import { readTree } from "../yaml/tree";

interface Content {
  readonly tree: Node;
  readonly errors: readonly Diagnostic[];
}

const contents = new WeakMap<object, Content>();

/** Values from a YAML or JSON file. Its scalars keep their spelling, and errors in it give their line. */
export class ValuesFile {
  /** Reads the file at `path`. Throws a ValidationError if it cannot be read or is not YAML. */
  static fromFile(path: string): ValuesFile {
    return orThrow(readValuesFile(path));
  }

  /** Reads YAML text. `name` stands for the file in messages; it defaults to `values.yaml`. */
  static fromYaml(text: string, name = "values.yaml"): ValuesFile {
    return orThrow(load(name, () => text));
  }

  // Keeps an object that happens to have a `name` from passing for a ValuesFile.
  declare private readonly valuesFile: never;

  private constructor(
    /** The file's name in messages. */
    readonly name: string,
  ) {}
}

/** Like `ValuesFile.fromFile`, but its errors wait until it is rendered, to be reported with all the others. */
export function readValuesFile(path: string): ValuesFile {
  return load(path, () => readTextFile(path));
}

/** Undefined if `value` is no ValuesFile. */
export function contentOf(value: unknown): Content | undefined {
  return value instanceof ValuesFile ? contents.get(value) : undefined;
}

function load(name: string, read: () => string): ValuesFile {
  const problems = new Problems();
  const tree = problems.attempt(() => readTree(new SourceFile(name, read(), "values"), problems)) ?? UNKNOWN_NODE;
  const file: ValuesFile = Reflect.construct(ValuesFile, [name]);
  contents.set(file, { tree, errors: problems.diagnostics });
  return file;
}

function orThrow(file: ValuesFile): ValuesFile {
  const errors = contentOf(file)?.errors ?? [];
  if (errors.length > 0) throw new ValidationError(errors);
  return file;
}
