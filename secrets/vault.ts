import { type ParsedNode, parseDocument } from "../core/bundled/yaml";
import type { Credential } from "../core/credential";
import { ResolverError, type ResolverErrorCode } from "../core/errors/resolver-error";
import { asArray, dig, parseJson } from "../core/json";
import { CREDENTIAL, mustBe, OptionChecker, objectOf, STRING } from "../core/options";
import { isRecord, own } from "../core/records";
import type { HttpResponse } from "../net/http";
import { SharedWork } from "../net/shared-work";
import { readCredential, readProxy } from "./credential";
import { type VaultAccess, type VaultAnswer, VaultClient } from "./vault-client";

/** Where `${nr-vault:SOURCE:MOUNT:PATH:KEY}` is read. Plain data, fit for the Pulumi state. */
export interface VaultOptions {
  /** The servers, by the name that references give as SOURCE. */
  readonly sources: Readonly<Record<string, VaultSource>>;
}

export interface VaultSource {
  /** The server, with or without the final `/v1`: `https://vault.example.com:8200`. */
  readonly url: string;
  /**
   * A token that may read the secrets. Name a variable or a file, and it is read afresh at each use.
   * @default - none, for a Vault Proxy or Vault Agent that adds its own
   */
  readonly token?: Credential | undefined;
  /** The version of the key/value engine at the mounts. @default "kv2" */
  readonly engine?: "kv1" | "kv2" | undefined;
  /** The namespace, on Vault Enterprise, HCP Vault or OpenBao. @default - the root namespace */
  readonly namespace?: string | undefined;
  /** A file of PEM certificates to trust beside the usual ones. @default - none */
  readonly caFile?: string | undefined;
  /** The proxy's URL, which may hold a password. `NO_PROXY` still applies. @default - HTTPS_PROXY or HTTP_PROXY */
  readonly proxy?: Credential | undefined;
  /** The longest that reading one secret may take, retries included. @default 30 */
  readonly timeoutSeconds?: number | undefined;
}

/** With `namespace` or `engine` misspelt, another secret than the one meant could be read. */
const sourceChecker = new OptionChecker(
  "vault-source",
  objectOf<VaultSource>(
    {
      url: mustBe("an https: or http: URL", { type: "string", format: "http-url" }),
      token: CREDENTIAL,
      engine: mustBe('"kv1" or "kv2"', { enum: ["kv1", "kv2"] }),
      namespace: { ...STRING, nullable: true },
      caFile: { ...STRING, nullable: true },
      proxy: CREDENTIAL,
      timeoutSeconds: mustBe("above 0, at most a day", { type: "number", exclusiveMinimum: 0, maximum: 86_400 }),
    },
    ["url"],
  ),
);

type Engine = NonNullable<VaultSource["engine"]>;

interface SecretRequest extends VaultAccess {
  readonly engine: Engine;
  readonly secretUrl: URL;
  /** Where Vault describes the secret's mount. */
  readonly mountUrl: URL;
}

interface Reading {
  readonly answer: VaultAnswer;
  /** What the mount really has. It is asked only to explain a refusal, and Vault may not tell. */
  readonly mounted?: Engine | undefined;
}

type Fail = (code: ResolverErrorCode, why: string) => ResolverError;

/** Many sub-agents ask for one secret at once. Nothing is kept once it has come, so a rotation is never missed. */
const inFlight = new SharedWork<Reading>();

/** Reads `SOURCE:MOUNT:PATH:KEY`. A value that is not a string is given as JSON. */
export async function readVault(options: VaultOptions | undefined, key: string): Promise<string> {
  const fail: Fail = (code, why) => new ResolverError(code, `\${nr-vault:${key}}: ${why}`);
  const [, name, mount, path, field] = /^([^:]+):([^:]+):(.+):([^:]+)$/.exec(key) ?? [];
  if (!name || !mount || !path || !field) throw fail("vault-misconfigured", "the form is SOURCE:MOUNT:PATH:KEY");
  const sources = options?.sources ?? {};
  const source = own(sources, name);
  if (!source) {
    const known = Object.keys(sources).join(", ") || "none";
    throw fail("vault-misconfigured", `the vault setting has no source "${name}" (it has: ${known})`);
  }

  const request = requestFor(name, source, { mount, path }, fail);
  const { answer, mounted } = await inFlight.together(JSON.stringify(request), () => readSecret(request));
  if ("fault" in answer) {
    const route = answer.url.origin === request.secretUrl.origin ? "" : ` (named by ${request.secretUrl.origin})`;
    throw fail("vault-unavailable", `cannot read from ${answer.url.origin}${route}: ${answer.fault}`);
  }
  if (answer.status !== 200) throw refusal(answer, request, mounted, fail);
  return fieldOf(answer.bytes.toString(), request.engine === "kv2" ? ["data", "data"] : ["data"], field, fail);
}

function requestFor(
  name: string,
  source: VaultSource,
  { mount, path }: { mount: string; path: string },
  fail: Fail,
): SecretRequest {
  const setting = `vault.sources.${name}`;
  const [problem] = sourceChecker.problemsOf(source, setting);
  if (problem) {
    const choices = problem.known ? ` (there are: ${problem.known.join(", ")})` : "";
    throw fail("vault-misconfigured", `${problem.path} ${problem.reason}${choices}`);
  }
  const { engine = "kv2", namespace, caFile, proxy, timeoutSeconds = 30 } = source;
  const token = source.token === undefined ? undefined : readCredential(source.token, `${setting}.token`).trim();
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw fail("vault-misconfigured", `${setting}.token is empty, or holds characters that no token has`);
  }
  if (`${mount}/${path}`.split("/").some((segment) => /^\.\.?$/.test(segment))) {
    throw fail("vault-misconfigured", 'the mount and the path may not hold "." or ".."');
  }

  return {
    engine,
    secretUrl: apiUrl(source.url, engine === "kv2" ? `${mount}/data/${path}` : `${mount}/${path}`),
    mountUrl: apiUrl(source.url, `sys/internal/ui/mounts/${mount}`),
    token,
    namespace,
    network: { caFile, proxy: readProxy(proxy), timeoutSeconds },
  };
}

function apiUrl(server: string, path: string): URL {
  const url = new URL(server);
  const base = url.pathname.replace(/(\/v1)?\/*$/, "");
  const segments = path.split("/").filter(Boolean).map(encodeURIComponent);
  url.pathname = `${base}/v1/${segments.join("/")}`;
  return url;
}

async function readSecret(request: SecretRequest): Promise<Reading> {
  const client = new VaultClient(request);
  const answer = await client.get(request.secretUrl);
  // The wrong engine means the wrong path: 403 if the token's policy is narrow, else 404.
  const mayBeWrongEngine = "status" in answer && [403, 404].includes(answer.status);
  return mayBeWrongEngine ? { answer, mounted: engineOf(await client.get(request.mountUrl)) } : { answer };
}

/** `vault kv get` asks the same. Any token with a right under the mount may. */
function engineOf(answer: VaultAnswer): Engine | undefined {
  if ("fault" in answer || !answer.ok) return undefined;
  const mount = dig(parseJson(answer.bytes), "data");
  if (dig(mount, "type") !== "kv") return undefined;
  return dig(mount, "options", "version") === "2" ? "kv2" : "kv1";
}

/** Only Vault's own `errors` are quoted: any other body may be a secret. */
function refusal(answer: HttpResponse, request: SecretRequest, mounted: Engine | undefined, fail: Fail): ResolverError {
  const { secretUrl, engine, token, namespace } = request;
  const place = `${secretUrl.origin}${secretUrl.pathname}${namespace ? ` in the namespace ${namespace}` : ""}`;
  const body = parseJson(answer.bytes);
  const errors = asArray(dig(body, "errors")).join("; ");
  const masked = token ? errors.replaceAll(token, "***") : errors;
  const said = masked && `: ${masked.replace(/[\s\p{Cc}]+/gu, " ").slice(0, 300)}`;

  const isDenied = answer.status === 401 || answer.status === 403;
  if (mounted && mounted !== engine) {
    const advice = `its mount is ${mounted}, so set engine: "${mounted}" (--vault-engine ${mounted})`;
    return fail(isDenied ? "vault-denied" : "vault-not-found", `cannot read ${place}: ${advice}`);
  }
  if (isDenied) {
    const why = token
      ? `the token may not read ${place}: it has expired, or its policies do not allow it`
      : `no token is given, and no proxy added one that may read ${place}. Set token, or for a command VAULT_TOKEN`;
    return fail("vault-denied", why);
  }
  if (answer.status === 404) {
    if (dig(body, "data", "metadata")) return fail("vault-not-found", `the newest version of ${place} is deleted`);
    return fail("vault-not-found", `there is no secret at ${place}${said}`);
  }
  return fail("vault-unavailable", `${place} answered ${answer.status}${said}`);
}

function fieldOf(text: string, path: readonly string[], field: string, fail: Fail): string {
  const secret = dig(parseJson(text), ...path);
  if (!isRecord(secret)) throw fail("vault-unavailable", "the answer is not Vault's, or not of this engine");
  const value = dig(secret, field);
  if (value === undefined || value === null) throw fail("vault-not-found", `the secret has no key "${field}"`);
  if (typeof value === "string") return value;
  // Taken from the answer's text, since JSON.parse rounds long numbers.
  const { range } = parseDocument(text).getIn([...path, field], true) as ParsedNode;
  return text.slice(range[0], range[1]);
}
