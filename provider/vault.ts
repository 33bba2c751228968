import { type Credential, readCredential } from "../core/credential";
import { ResolverError, type ResolverErrorCode } from "../core/errors/resolver-error";

/** Where `${nr-vault:SOURCE:MOUNT:PATH:KEY}` is read. Plain data, fit for the Pulumi state. */
export interface VaultOptions {
  /** The servers, by the name that references give as SOURCE. */
  readonly sources: Readonly<Record<string, VaultSource>>;
}

export interface VaultSource {
  /** The server, with or without the final `/v1`: `https://vault.example.com:8200`. */
  readonly url: string;
  /** A token that may read the secrets. Name a variable or a file, and it is read afresh at each use. */
  readonly token: Credential;
  /** The version of the key/value engine at the mounts. @default "kv2" */
  readonly engine?: "kv1" | "kv2" | undefined;
  /** The namespace, on Vault Enterprise, HCP Vault or OpenBao. @default - the root namespace */
  readonly namespace?: string | undefined;
  /** A file of PEM certificates to trust beside the usual ones. @default - none */
  readonly caFile?: string | undefined;
  /** The proxy's URL. @default - from HTTPS_PROXY, HTTP_PROXY and NO_PROXY */
  readonly proxy?: string | undefined;
  /** The longest that reading one secret may take, retries included. @default 30 */
  readonly timeoutSeconds?: number | undefined;
}

/** Reads `SOURCE:MOUNT:PATH:KEY`. A value that is not a string is given as JSON. */
export async function readVault(options: VaultOptions | undefined, key: string): Promise<string> {
  const fail = (code: ResolverErrorCode, why: string) => new ResolverError(code, `\${nr-vault:${key}}: ${why}`);
  const [name = "", mount, path, field = ""] = key.split(":");
  const source = options && Object.hasOwn(options.sources, name) ? options.sources[name] : undefined;
  if (!source) throw fail("vault-misconfigured", `vault.sources has no source "${name}"`);
  const kv1 = source.engine === "kv1";
  const response = await fetch(`${source.url.replace(/(\/v1)?\/*$/, "")}/v1/${mount}/${kv1 ? "" : "data/"}${path}`, {
    headers: { "x-vault-token": readCredential(source.token, `vault.sources.${name}.token`) },
    redirect: "error",
    signal: AbortSignal.timeout((source.timeoutSeconds ?? 30) * 1000),
  });
  if (!response.ok) throw fail("vault-unavailable", `Vault answered ${response.status}`);
  const { data } = (await response.json()) as { data: Record<string, unknown> };
  const value = (kv1 ? data : (data.data as Record<string, unknown>))[field];
  if (value === undefined) throw fail("vault-not-found", `the secret has no key "${field}"`);
  return typeof value === "string" ? value : JSON.stringify(value);
}
