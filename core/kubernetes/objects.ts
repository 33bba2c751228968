import { isRecord } from "../records";
import type { Manifest } from "./plan";

/** The API group: empty for the core one. */
export function groupOf({ apiVersion }: Manifest): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

/** What makes two manifests the same object in a cluster, as text for people: `Secret agents/otel`. */
export function identityOf(object: Manifest): string {
  const { name, namespace } = object.metadata;
  const group = groupOf(object);
  return `${object.kind}${group && `.${group}`} ${namespace ? `${namespace}/` : ""}${name}`;
}

export function isHelmRelease(object: Manifest): boolean {
  return object.kind === "HelmRelease" && groupOf(object) === "helm.toolkit.fluxcd.io";
}

export function isSecret({ apiVersion, kind }: Manifest): boolean {
  return apiVersion === "v1" && kind === "Secret";
}

/** One that replaces its pods when its pod template changes. */
export function isWorkload(object: Manifest): boolean {
  return groupOf(object) === "apps" && ["Deployment", "DaemonSet", "StatefulSet"].includes(object.kind);
}

/** What stands at `path`, if anything does. A body is whatever the definition wrote, so no shape is assumed. */
export function fieldAt(data: unknown, ...path: string[]): unknown {
  return path.reduce((part, key) => (isRecord(part) && Object.hasOwn(part, key) ? part[key] : undefined), data);
}

/** A copy of `data` with one more annotation in the metadata that stands at `path`. */
export function withAnnotationAt<T>(data: T, path: readonly string[], key: string, value: unknown): T {
  const set = (part: unknown, [step, ...rest]: readonly string[]): unknown =>
    step === undefined ? value : { ...(isRecord(part) ? part : {}), [step]: set(fieldAt(part, step), rest) };
  return set(data, [...path, "annotations", key]) as T;
}
