// These options are kept in the Pulumi state, so their shape is a stored format: add optional fields only.
import type { Credential } from "../core/credential";
import { CREDENTIAL, FLAG, mustBe, objectOf, STRING } from "../core/options";

export * from "./defaults";

/** Where packages come from, and what makes them trusted. */
export interface RegistryOptions {
  /**
   * `HOST[:PORT][/PREFIX]`, or the path of an OCI image-layout folder.
   * @default - the registry that a package's definition names, else "docker.io"
   */
  readonly location?: string;
  /**
   * Speak HTTP to the registry, and allow `http:` in the URL of a key or of a package.
   * @default false
   */
  readonly plainHttp?: boolean;
  /**
   * Make no request: use only the cache, or a layout folder.
   * @default false
   */
  readonly offline?: boolean;
  /**
   * The user that `password` belongs to.
   * @default - Docker's config and credential helpers, else anonymous
   */
  readonly username?: string;
  /**
   * The password of `username`.
   * @default - none
   */
  readonly password?: Credential;
  /**
   * A fixed bearer token, in place of a user and password.
   * @default - none
   */
  readonly token?: Credential;
  /**
   * A PEM file of certificate authorities to trust besides Node's.
   * @default - none
   */
  readonly caFile?: string;
  /**
   * The URL of a proxy, which may hold a password. `NO_PROXY` still applies.
   * @default - `HTTPS_PROXY` or `HTTP_PROXY`
   */
  readonly proxy?: Credential;
  /**
   * How long a connection may stay silent.
   * @default 30
   */
  readonly timeoutSeconds?: number;
  /**
   * How often a request is repeated after a network fault, a 408, a 429, or a 5xx other than 501.
   * @default 3
   */
  readonly retries?: number;
  /**
   * Public keys, each a JWKS or PEM: the text itself, or `{ file }`. They replace every key URL, and
   * everything pulled must then be signed by one of them.
   * @default - the lock file's keys, else those at the key URL
   */
  readonly publicKeys?: readonly Credential[];
  /**
   * Use the copy of the keys that `mirror` stored beside the signatures. Whoever can write to the mirror can then sign.
   * @default false
   */
  readonly trustMirrorKeys?: boolean;
  /**
   * False installs what is unsigned or wrongly signed. Digests are still checked.
   * @default true
   */
  readonly verifySignatures?: boolean;
  /**
   * Refuse a package for which there is no key, where the default is to warn.
   * @default false
   */
  readonly requireSignatures?: boolean;
  /**
   * The lock file whose pins apply, or false for none. Pulumi also looks for the default one in the folders above the
   * working directory, up to the project's.
   * @default - agent-constructs.lock.json in the working directory, if it exists
   */
  readonly lockFile?: string | false;
  /**
   * Where downloads are kept.
   * @default - agent-constructs under `XDG_CACHE_HOME`, else under ~/.cache
   */
  readonly cacheDirectory?: string;
}

export const REGISTRY_SCHEMA = objectOf<RegistryOptions>({
  location: STRING,
  plainHttp: FLAG,
  offline: FLAG,
  username: STRING,
  password: CREDENTIAL,
  token: CREDENTIAL,
  caFile: STRING,
  proxy: CREDENTIAL,
  timeoutSeconds: mustBe("a number above 0", { type: "number", exclusiveMinimum: 0 }),
  retries: mustBe("a whole number, 0 or more", { type: "integer", minimum: 0 }),
  publicKeys: mustBe("a list", { type: "array", items: CREDENTIAL }),
  trustMirrorKeys: FLAG,
  verifySignatures: FLAG,
  requireSignatures: FLAG,
  lockFile: mustBe("a path, or false", { type: ["string", "boolean"], not: { const: true } }),
  cacheDirectory: STRING,
});

/** A public key, as a JWKS holds it. */
export type PublicKey = { readonly use?: "sig"; readonly kid?: string } & (
  | { readonly kty: "OKP"; readonly crv: "Ed25519"; readonly x: string }
  | { readonly kty: "EC"; readonly crv: "P-256" | "P-384" | "P-521"; readonly x: string; readonly y: string }
  | { readonly kty: "RSA"; readonly n: string; readonly e: string }
);

/** What the lock file says about some packages. */
export interface PackagePins extends DownloadPins {
  /** The top digest, by `REPOSITORY:TAG`. */
  readonly packages: Readonly<Record<string, string>>;
  /** The keys that stand in for a key URL, by that URL; for a package that has none, by its repository. */
  readonly packageKeys: Readonly<Record<string, readonly PublicKey[]>>;
}

export interface DownloadPins {
  /** Of the packages over HTTPS, by `FILE:VERSION`. */
  readonly downloads?: Readonly<Record<string, DigestsByArchitecture>>;
}

/** `any` stands for every architecture. */
export type DigestsByArchitecture = Readonly<Record<string, string>>;

/** Options whose lock file has been read, so that they work without it. */
export interface PinnedRegistryOptions extends Omit<RegistryOptions, "lockFile"> {
  readonly pins?: PackagePins;
}

/** Agent types share one repository and one key URL, where each package names its own. */
export interface TypeRegistryOptions extends RegistryOptions {
  readonly typesRepository?: string;
  readonly typesKeyUrl?: string;
}
