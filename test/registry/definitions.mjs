import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cli } from "../rigs/processes.mjs";
import { scratch } from "../rigs/scratch.mjs";

/** A small definition. `note` lands in the generated module; `oci` is the download of its one package. */
export function definition({ id = "acme/probe:1.0.0", platform = "linux", note = "first", oci, variables } = {}) {
  const [namespace, name, version] = id.split(/[/:]/);
  const configMap = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "probe", namespace: "probe" } };
  const host = {
    filesystem: { note: { kind: "file", text: "${nr-var:note}" } },
    ...(oci && { packages: { main: { download: { oci } } } }),
  };
  return JSON.stringify({
    protocol_version: "1.0",
    ...{ namespace, name, version },
    ...(platform === "kubernetes" ? { platform } : { platform: "host", operating_system: platform }),
    variables: { note: { description: "A note", type: "string", default: note }, ...variables },
    deployment:
      platform === "kubernetes" ? { objects: { map: { ...configMap, data: { note: "${nr-var:note}" } } } } : host,
  });
}

/** Runs a command that must succeed. */
export async function succeed(args, options) {
  const result = await cli(args, options);
  assert.equal(result.status, 0, result.stderr);
  return result;
}

/** Runs a command that must fail with this code, and no stack. */
export async function failWith(code, args, options) {
  const { status, stderr } = await cli(args, options);
  assert.match(stderr, new RegExp(`^error ${code}: `, "m"));
  assert.doesNotMatch(stderr, /^ +at /m);
  assert.equal(status, 1);
  return stderr;
}

/** Publishes definitions with `push`. */
export function pushTypes(location, key, definitions, flags = []) {
  const folder = scratch(Object.fromEntries(definitions.map((fields, i) => [`${i}.json`, definition(fields)])));
  const signing = key ? ["--signing-key-env", "KEY"] : [];
  return succeed(["push", folder, "--registry", location, ...signing, ...flags], { env: { KEY: key?.pem } });
}

/** A user's folder, with a cache of its own. Give `at` to the commands. */
export function project(files = {}, env = {}) {
  const cwd = scratch(files);
  const lockFile = join(cwd, "agent-constructs.lock.json");
  const imports = join(cwd, "imports");
  return {
    at: { cwd, env: { XDG_CACHE_HOME: scratch(), ...env } },
    lockFile,
    lockText: () => readFileSync(lockFile, "utf8"),
    lock: () => JSON.parse(readFileSync(lockFile, "utf8")),
    modules: () => (existsSync(imports) ? readdirSync(imports).sort() : []),
    generated: () =>
      readdirSync(imports)
        .map((name) => readFileSync(join(imports, name), "utf8"))
        .join(""),
  };
}
