import { existsSync } from "node:fs";

/** `NAMESPACE/NAME:VERSION`, where the version may be a semver range. */
export interface TypeRequest {
  readonly namespace: string;
  readonly name: string;
  readonly version: string;
}

const REQUEST = /^([a-z][a-z0-9._]{0,63})\/([a-z][a-z0-9._]{0,63}):(.+)$/;

export function formatRequest({ namespace, name, version }: TypeRequest): string {
  return `${namespace}/${name}:${version}`;
}

/** Tells type ids from paths. A file that exists is a path, whatever it looks like. */
export function splitSources(sources: readonly string[]): { requests: TypeRequest[]; paths: string[] } {
  const requests: TypeRequest[] = [];
  const paths: string[] = [];
  for (const source of new Set(sources)) {
    const [, namespace, name, version] = REQUEST.exec(source) ?? [];
    if (namespace && name && version && !existsSync(source)) requests.push({ namespace, name, version });
    else paths.push(source);
  }
  return { requests, paths };
}
