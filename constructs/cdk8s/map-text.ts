import { isRecord, put } from "../../core/records";

/** A deep copy of plain data, with each string, and each key, replaced. `path` is only valid during the call. */
export function mapText(
  data: unknown,
  ofValue: (text: string, path: string[]) => unknown,
  ofKey: (key: string) => string = (key) => key,
): unknown {
  const path: string[] = [];
  function copyAt(step: string, part: unknown): unknown {
    path.push(step);
    const result = copy(part);
    path.pop();
    return result;
  }
  function copy(part: unknown): unknown {
    if (typeof part === "string") return ofValue(part, path);
    if (Array.isArray(part)) return part.map((item, index) => copyAt(String(index), item));
    if (!isRecord(part)) return part;
    const result = {};
    for (const key of Object.keys(part)) put(result, ofKey(key), copyAt(key, part[key]));
    return result;
  }
  return copy(data);
}
