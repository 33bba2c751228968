// The sub-agents that the host benchmarks install, and the check that they are installed.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { projectRoot } from "../scripts/project.mjs";
import { buildPackage, signingKey } from "../test/rigs/packages.mjs";
import { waitFor } from "../test/rigs/processes.mjs";

export const fixture = (name) => join(projectRoot, "bench/fixtures", name);
export const program = (name) => join(projectRoot, "bench/programs", name);
export const REPOSITORY = "bench/agent";

const AGENT = '#!/bin/sh\necho $$ > "$1/pid"\nexec sleep 3600\n';
export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

/**
 * Publishes signed packages to the registry at `host`. Gives the `registry` options that trust them, and the `agents`.
 * Each has a package of its own, of about `bytes`, unless they are to `share` one.
 */
export async function publishAgents(host, ids, { bytes, share = false }) {
  const key = signingKey();
  const payloads = new Map();
  const agents = [];
  for (const id of ids) {
    const version = share ? "shared" : id;
    if (!payloads.has(version)) {
      const files = { agent: AGENT, payload: randomBytes(bytes) };
      await buildPackage({
        location: host,
        registry: { plainHttp: true },
        repository: REPOSITORY,
        version,
        files,
        key,
      });
      payloads.set(version, sha256(files.payload));
    }
    const values = { version, config: { name: id, interval: "15s" }, licence: `licence-of-${id}` };
    const files = [
      { name: "config.yaml", text: `name: ${id}\ninterval: 15s\n` },
      { name: "licence.txt", text: values.licence },
      { name: "logging.conf", text: `name=${id}\n` },
    ];
    agents.push({ id, values, files, payload: payloads.get(version) });
  }
  return { agents, registry: { location: host, plainHttp: true, publicKeys: [key.jwks] } };
}

/** Checks an agent's files and package under `root`, and gives the id of its process, which must be running. */
export async function checkInstalled(root, { id, files, payload }) {
  const own = join(root, "filesystem", id);
  for (const { name, text } of files) {
    assert.equal(readFileSync(join(own, name), "utf8"), text);
    assert.equal(statSync(join(own, name)).mode & 0o777, 0o600);
  }
  assert.equal(sha256(readFileSync(findBelow(join(root, "packages", id), "payload"))), payload);
  return waitFor(`${id} to run`, () => {
    const pid = readFileSync(join(own, "pid"), "utf8").trim();
    return readFileSync(`/proc/${pid}/comm`, "utf8") === "sleep\n" && pid;
  });
}

export const checkAllInstalled = (root, agents) => Promise.all(agents.map((agent) => checkInstalled(root, agent)));

export function findBelow(folder, name) {
  const found = readdirSync(folder, { recursive: true }).find((path) => path.split("/").at(-1) === name);
  assert.ok(found, `${folder} has no ${name}`);
  return join(folder, found);
}

/** Gives `work` a rig that has been started, and stops that afterwards. */
export async function using(starting, work) {
  const rig = await starting;
  try {
    return await work(rig);
  } finally {
    await rig.stop();
  }
}
