import { isMap } from "../../core/kubernetes/objects";

/** A deep copy of plain data, with each string, and each key, replaced. */
export function mapText(
  data: unknown,
  ofValue: (text: string, path: string[]) => unknown,
  ofKey: (key: string) => string = (key) => key,
  path: string[] = [],
): unknown {
  if (typeof data === "string") return ofValue(data, path);
  if (Array.isArray(data)) return data.map((item, index) => mapText(item, ofValue, ofKey, [...path, String(index)]));
  if (!isMap(data)) return data;
  return Object.fromEntries(
    Object.entries(data).map(([key, item]) => [ofKey(key), mapText(item, ofValue, ofKey, [...path, key])]),
  );
}
