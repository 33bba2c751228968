// What a kubeconfig holds. Logging in with it is the job of login/.
import { basename, dirname, resolve } from "node:path";
import { parse } from "../core/bundled/yaml";
import { asArray, asRecord, asString, dig } from "../core/json";
import { isRecord, mapValues } from "../core/records";

export interface Cluster {
  readonly name: string;
  readonly server: string;
  readonly caFile?: string;
  /** In base64, as is all such data. */
  readonly caData?: string;
  readonly skipTLSVerify?: boolean;
  readonly tlsServerName?: string;
  readonly proxyUrl?: string;
  /** What the cluster's entry has to say to an exec plugin. */
  readonly execConfig?: unknown;
}

export interface User {
  readonly name: string;
  /** The kubeconfig that holds it, if that is a file. */
  readonly file?: string;
  readonly token?: string;
  readonly tokenFile?: string;
  readonly username?: string;
  readonly password?: string;
  readonly certFile?: string;
  readonly certData?: string;
  readonly keyFile?: string;
  readonly keyData?: string;
  readonly exec?: ExecPlugin;
  readonly authProvider?: AuthProvider;
  readonly impersonate?: Impersonation;
}

export interface ExecPlugin {
  readonly apiVersion?: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly installHint?: string;
  readonly interactiveMode?: string;
  readonly provideClusterInfo: boolean;
}

export interface AuthProvider {
  readonly name: string;
  readonly config: Readonly<Record<string, string | undefined>>;
}

export interface Impersonation {
  readonly user?: string;
  readonly uid?: string;
  readonly groups: readonly string[];
  readonly extra: Readonly<Record<string, readonly string[]>>;
}

export interface Context {
  readonly name: string;
  readonly cluster: string;
  readonly user?: string;
  readonly namespace?: string;
}

export interface Kubeconfig {
  readonly clusters: readonly Cluster[];
  readonly users: readonly User[];
  readonly contexts: readonly Context[];
  readonly currentContext: string;
}

type Fields = Readonly<Record<string, unknown>>;

/** With no `file`, its paths are relative to the working directory. */
export function parseKubeconfig(text: string, file: string | undefined): Kubeconfig {
  // A warning would quote the file, which holds credentials.
  const document: unknown = parse(text, { merge: true, uniqueKeys: false, logLevel: "error" }) ?? {};
  if (!isRecord(document)) throw new Error("it is not a YAML map");
  const entries = <Entry>(kind: string, read: (name: string, fields: Fields, file: string | undefined) => Entry) =>
    asArray(document[`${kind}s`]).map((entry) =>
      read(textOf(dig(entry, "name")) ?? "", asRecord(dig(entry, kind)), file),
    );
  return {
    // A cluster with no server cannot be used, but must not keep the others from being used.
    clusters: entries("cluster", readCluster).filter(({ server }) => server),
    users: entries("user", readUser),
    contexts: entries("context", readContext),
    currentContext: textOf(document["current-context"]) ?? "",
  };
}

function readCluster(name: string, fields: Fields, file: string | undefined): Cluster {
  const forPlugins = asArray(fields.extensions).find((one) => dig(one, "name") === "client.authentication.k8s.io/exec");
  return {
    name,
    server: textOf(fields.server) ?? "",
    caFile: pathOf(fields["certificate-authority"], file),
    caData: textOf(fields["certificate-authority-data"]),
    skipTLSVerify: fields["insecure-skip-tls-verify"] === true,
    tlsServerName: textOf(fields["tls-server-name"]),
    proxyUrl: textOf(fields["proxy-url"]),
    execConfig: dig(forPlugins, "extension"),
  };
}

function readUser(name: string, fields: Fields, file: string | undefined): User {
  const provider = fields["auth-provider"];
  const exec = fields.exec ?? dig(provider, "config", "exec");
  return {
    name,
    file,
    token: textOf(fields.token),
    // kubectl knows only the first spelling. The second is that of Kubernetes' JavaScript client.
    tokenFile: pathOf(fields.tokenFile ?? fields["token-file"] ?? dig(provider, "config", "tokenFile"), file),
    username: textOf(fields.username),
    password: textOf(fields.password),
    certFile: pathOf(fields["client-certificate"], file),
    certData: textOf(fields["client-certificate-data"]),
    keyFile: pathOf(fields["client-key"], file),
    keyData: textOf(fields["client-key-data"]),
    exec: isRecord(exec) ? readExecPlugin(exec, file) : undefined,
    authProvider: isRecord(provider) ? readAuthProvider(provider) : undefined,
    impersonate: {
      user: textOf(fields.as),
      uid: textOf(fields["as-uid"]),
      groups: textsOf(fields["as-groups"]),
      extra: mapValues(asRecord(fields["as-user-extra"]), textsOf),
    },
  };
}

function readExecPlugin(fields: Fields, file: string | undefined): ExecPlugin {
  const command = textOf(fields.command) ?? "";
  const isOnPath = basename(command) === command;
  const variables = asArray(fields.env).map((one) => [dig(one, "name"), textOf(dig(one, "value")) ?? ""]);
  return {
    apiVersion: textOf(fields.apiVersion),
    command: isOnPath ? command : resolve(folderOf(file), command),
    args: textsOf(fields.args),
    env: Object.fromEntries(variables),
    installHint: textOf(fields.installHint),
    interactiveMode: textOf(fields.interactiveMode),
    provideClusterInfo: fields.provideClusterInfo === true,
  };
}

function readAuthProvider(fields: Fields): AuthProvider {
  return { name: textOf(fields.name) ?? "", config: mapValues(asRecord(fields.config), textOf) };
}

function readContext(name: string, fields: Fields): Context {
  const cluster = textOf(fields.cluster) ?? "";
  return { name, cluster, user: textOf(fields.user), namespace: textOf(fields.namespace) };
}

/** An empty field is an absent one. */
function textOf(value: unknown): string | undefined {
  const isScalar = typeof value === "number" || typeof value === "boolean";
  return isScalar ? String(value) : asString(value) || undefined;
}

function textsOf(value: unknown): string[] {
  return asArray(value).map((item) => textOf(item) ?? "");
}

function pathOf(value: unknown, file: string | undefined): string | undefined {
  const path = textOf(value);
  return path && resolve(folderOf(file), path);
}

function folderOf(file: string | undefined): string {
  return file ? dirname(file) : ".";
}
