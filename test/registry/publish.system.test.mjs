import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { buildPackage, signingKey } from "../rigs/packages.mjs";
import { cli } from "../rigs/processes.mjs";
import { scratch } from "../rigs/scratch.mjs";
import { definition, failWith, project, pushTypes, succeed } from "./definitions.mjs";
import { fakeRegistry, keyServer } from "./fake-registry.mjs";
import { AGENT, pull } from "./pulling.mjs";

const key = signingKey();
const pushing = (location, ...more) => ["push", "--package", "acme/agent:1.0.0", "--registry", location, ...more];
const indexOf = (layout) => readFileSync(join(layout, "index.json"), "utf8");

test("push gives the same digests whatever the times, umask, time zone and order", async () => {
  const [one, other] = [scratch({ "bin/a": "1", b: "2" }), scratch({ b: "2", "bin/a": "1" })];
  utimesSync(join(other, "b"), 1e9, 1e9);
  chmodSync(join(other, "b"), 0o664);
  const [first, second] = [scratch(), scratch()];
  const signing = ["--signing-key-env", "KEY"];
  await succeed(pushing(first, `linux/amd64=${one}`, `windows/amd64=${one}`, ...signing), {
    env: { KEY: key.pem, TZ: "UTC" },
  });
  const env = { KEY: key.pem, TZ: "Asia/Tokyo" };
  await succeed(pushing(second, `windows/amd64=${other}`, `linux/amd64=${other}`, ...signing), { env });
  assert.equal(indexOf(first), indexOf(second));
});

test("push moves a tag only with --force, and adds its key to a key set", async () => {
  const { location } = await buildPackage({ ...AGENT, files: { agent: "1" } });
  const { at } = project({ "build/agent": "2", "key.pem": key.pem, "jwks.json": signingKey().jwks });
  const args = pushing(location, "build", "--signing-key-file", "key.pem", "--public-key-out", "jwks.json");
  await failWith("tag-exists", args, at);
  const { artifacts } = JSON.parse((await succeed([...args, "--force", "--format", "json"], at)).stdout);
  const file = join(at.cwd, "jwks.json");
  const { digest, files } = await pull({ location, publicKeys: [{ file }] });
  assert.deepEqual(artifacts, [{ repository: "acme/agent", tag: "1.0.0", digest, signed: true }]);
  assert.deepEqual([files, JSON.parse(readFileSync(file)).keys.length], [{ agent: "2" }, 2]);
});

test("push refuses bad input, and writes nothing", async () => {
  const { at } = project({
    "good/a": "1",
    "leaky/a": "1",
    "text.tgz": "text",
    "a.json": definition(),
    "b.json": definition({ id: "rival/probe:1.0.0" }),
  });
  symlinkSync("../good", join(at.cwd, "leaky/out"));
  await Promise.all([
    failWith("archive-unsafe", pushing("./out", "linux/amd64=good", "linux/arm64=leaky"), at),
    failWith("archive-damaged", pushing("./out", "text.tgz"), at),
    failWith("registry-storage", pushing("./out", "missing"), at),
    failWith("registry-setting", pushing("./out", "good", "linux/amd64=good"), at),
    failWith("keys-unavailable", pushing("./out", "good", "--signing-key-file", "text.tgz"), at),
    failWith("tag-exists", ["push", "a.json", "b.json", "--registry", "./out"], at),
    ...[["linux/x86_64=good"], ["good", "--registry-username", "ci"]].map(async (more) => {
      assert.equal((await cli(pushing("./out", ...more), at)).status, 2);
    }),
  ]);
  assert.ok(!existsSync(join(at.cwd, "out")));
});

test("mirror copies types, packages, signatures and keys, and the folder then serves with no network", async (t) => {
  const keys = await keyServer(t, key.jwks);
  const oci = { repository: "acme/agent", version: "${nr-var:version}", public_key_url: keys.url };
  const variables = { version: { description: "The agent's", type: "string", required: true } };
  const platforms = ["linux/amd64", "windows/amd64"];
  const { location: origin, digest } = await buildPackage({ ...AGENT, files: { agent: "1" }, key, platforms });
  await pushTypes(origin, key, [{ oci, variables }, { platform: "kubernetes" }]);
  const registry = await fakeRegistry(t, origin);
  const { at } = project({ "other.json": signingKey().jwks });
  const args = ["mirror", "acme/probe:^1", ...registry.flags, "--types-key-url", keys.url, "--to", "./gap"];
  const location = join(at.cwd, "gap");

  await failWith("signature-invalid", [...args, "--public-key", "other.json"], at);
  assert.ok(!existsSync(location));
  assert.match((await succeed(args, at)).stderr, /is left out. Name it: --package acme\/agent:VERSION/);
  const { stdout } = await succeed([...args, "--package", "acme/agent:1.0.0"], at);
  assert.equal(stdout.match(/ signed$/gm).length, 3);

  keys.requests.length = registry.requests.length = 0;
  const inside = { location, offline: true };
  const request = { publicKeyUrl: keys.url, platform: { os: "windows", architecture: "amd64" } };
  await assert.rejects(pull({ ...inside, plainHttp: true }, request), { message: /--trust-mirror-keys/ });
  const pulled = await pull({ ...inside, trustMirrorKeys: true }, request);
  assert.deepEqual([pulled.digest, pulled.signed, pulled.files], [digest, true, { agent: "1" }]);
  const onward = ["--registry", location, "--offline", "--trust-mirror-keys", "--types-key-url", keys.url];
  const second = project();
  await succeed(["mirror", "acme/probe:^1", "--package", "acme/agent:1.0.0", ...onward, "--to", "./next"], second.at);
  assert.equal(indexOf(join(second.at.cwd, "next")), indexOf(location));
  assert.deepEqual([...keys.requests, ...registry.requests], []);
});

test("mirror takes a local definition's default packages, also one named by digest", async () => {
  const { location, digest } = await buildPackage({ ...AGENT, files: { agent: "1" } });
  const { at } = project({ "probe.json": definition({ oci: { ...AGENT, version: `@${digest}` } }) });
  const { stdout } = await succeed(["mirror", "probe.json", "--registry", location, "--to", "gap"], at);
  assert.equal(stdout, `acme/agent:sha256-${digest.slice(7)}.keep@${digest} unsigned\n`);
  assert.deepEqual((await pull({ location: join(at.cwd, "gap") }, { version: `@${digest}` })).files, { agent: "1" });
});
