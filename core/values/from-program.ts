import { fatal, type Problems } from "../errors/problems";
import { MAX_BYTES, MAX_DEPTH, TOO_DEEP, TOO_LARGE } from "../yaml/limits";
import { type Entry, type Node, UNKNOWN_NODE } from "../yaml/nodes";
import { Secret, UNKNOWN } from "./markers";

interface Conversion {
  /** What the value is called in messages: `values`, `env`. */
  readonly name: string;
  readonly secret?: boolean;
  /** For our own output, which may be larger than any one input. */
  readonly unlimited?: boolean;
}

/** A program's data as a tree. `Secret` and `UNKNOWN` may stand at any depth; an `undefined` property is absent. */
export function fromProgram(root: unknown, problems: Problems, { name, secret, unlimited }: Conversion): Node {
  const path: string[] = [];
  let size = 0;

  function convert(value: unknown, secret: boolean | undefined): Node {
    size += typeof value === "string" ? value.length + 2 : 2;
    if (size > MAX_BYTES && !unlimited) throw fatal("too-large", `${name} ${TOO_LARGE}`);
    if (value instanceof Secret) return convert(value.reveal(), true);
    if (value === UNKNOWN) return { kind: "unknown", secret };
    if (value === null || value === undefined) return { kind: "scalar", value: null, secret };
    if (typeof value === "bigint") return { kind: "scalar", value: Number(value), spelling: String(value), secret };
    if (typeof value === "string" || typeof value === "number" || typeof value === "boolean") {
      return { kind: "scalar", value, secret };
    }
    if (path.length >= MAX_DEPTH * (unlimited ? 3 : 1)) {
      throw fatal("too-deep", `${name}.${path[0]} holds itself, or ${TOO_DEEP}`);
    }
    if (Array.isArray(value)) {
      return { kind: "list", secret, items: Array.from(value, (item, index) => child(String(index), item, secret)) };
    }
    if (!isPlainObject(value)) {
      const message = `${[name, ...path].join(".")} is ${describeForeign(value)}, which is not plain data`;
      problems.error("wrong-type", message, { variable: name === "values" ? path.join(".") : undefined });
      return UNKNOWN_NODE;
    }
    const entries = new Map<string, Entry>();
    for (const [key, item] of Object.entries(value)) {
      if (item === undefined) continue;
      entries.set(key, { name: key, key: { kind: "scalar", value: key }, value: child(key, item, secret) });
    }
    return { kind: "map", entries, secret };
  }

  function child(key: string, value: unknown, secret: boolean | undefined): Node {
    // Below a variable, the keys of a secret may be secret too.
    path.push(secret && path.length > 0 ? "*" : key);
    const node = convert(value, secret);
    path.pop();
    return node;
  }

  return problems.attempt(() => convert(root, secret)) ?? UNKNOWN_NODE;
}

/** Also true of `process.env`, and of objects from another realm, such as a test runner's sandbox. */
function isPlainObject(value: unknown): value is object {
  if (typeof value !== "object") return false;
  const prototype = Object.getPrototypeOf(value);
  return value === process.env || prototype === null || Object.getPrototypeOf(prototype) === null;
}

function describeForeign(value: unknown): string {
  return typeof value === "object" ? `an instance of ${value?.constructor?.name ?? "a class"}` : `a ${typeof value}`;
}
