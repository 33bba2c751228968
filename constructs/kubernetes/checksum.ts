import { createHash } from "node:crypto";
import { withAnnotationAt } from "../../core/kubernetes/objects";
import type { Manifest } from "../../core/kubernetes/plan";
import { isRecord } from "../../core/records";

export const CHECKSUM_ANNOTATION = "agent-constructs/config-checksum";

/** What a pod, or a release, sees of a ConfigMap or a Secret. The order of its keys does not count. */
export function contentOf({ data, binaryData, stringData }: Manifest): unknown {
  return [data, binaryData, stringData].map((map) =>
    isRecord(map) ? Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1)) : [],
  );
}

export function checksumOf(contents: readonly unknown[]): string {
  return `sha256:${createHash("sha256").update(JSON.stringify(contents)).digest("hex")}`;
}

export function withPodChecksum<T>(workload: T, checksum: unknown): T {
  return withAnnotationAt(workload, ["spec", "template", "metadata"], CHECKSUM_ANNOTATION, checksum);
}
