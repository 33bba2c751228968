// Which of a sub-agent's own ConfigMaps and Secrets its releases and workloads read.
import { isRecord } from "../records";
import { fieldAt, isHelmRelease, isWorkload } from "./objects";
import type { KubernetesPlan, Manifest } from "./plan";

interface Reference {
  readonly kind: unknown;
  readonly name: unknown;
}

/** The keys, among `objects`, of what `reader` takes its configuration from. */
export function configurationOf(reader: Manifest, objects: KubernetesPlan["objects"]): string[] {
  const references = referencesOf(reader);
  if (references.length === 0) return [];
  return Object.entries(objects)
    .filter(([, { apiVersion, metadata }]) => apiVersion === "v1" && metadata.namespace === reader.metadata.namespace)
    .filter(([, { kind, metadata }]) => references.some((it) => it.kind === kind && it.name === metadata.name))
    .map(([key]) => key);
}

function referencesOf(reader: Manifest): Reference[] {
  if (isWorkload(reader)) return podReferences(fieldAt(reader, "spec", "template", "spec"));
  const valuesFrom = isHelmRelease(reader) && fieldAt(reader, "spec", "valuesFrom");
  if (!Array.isArray(valuesFrom)) return [];
  return valuesFrom.map((source) => ({ kind: fieldAt(source, "kind"), name: fieldAt(source, "name") }));
}

/** Volumes, projections, `envFrom` and `valueFrom` all spell a reference alike. */
function podReferences(part: unknown): Reference[] {
  if (Array.isArray(part)) return part.flatMap(podReferences);
  if (!isRecord(part)) return [];
  return Object.entries(part).flatMap(([field, value]) => {
    const source = /^(configMap|secret)(?:Ref|KeyRef)?$/.exec(field)?.[1];
    if (!source) return podReferences(value);
    const name = fieldAt(value, "name") ?? fieldAt(value, "secretName");
    return [{ kind: source === "secret" ? "Secret" : "ConfigMap", name }];
  });
}
