import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { buildPackage, signingKey } from "../rigs/packages.mjs";
import { scratch } from "../rigs/scratch.mjs";
import { AGENT, pull } from "./pulling.mjs";

test("one folder holds several repositories, written at the same time", async () => {
  const location = scratch();
  const names = ["a", "b", "c", "d", "e"].map((name) => `acme/${name}`);
  await Promise.all(
    names.map((repository) => buildPackage({ location, repository, version: "1", files: { repository } })),
  );
  for (const repository of names) {
    assert.deepEqual((await pull({ location }, { repository, version: "1" })).files, { repository });
  }
  await assert.rejects(pull({ location }, { repository: "acme/f", version: "1" }), { code: "not-found" });
  assert.deepEqual(readdirSync(location).sort(), ["blobs", "index.json", "oci-layout"]);
});

test("other tools find a build by its bare tag, for as long as that means one thing", async () => {
  const location = scratch();
  const push = (repository, files) => buildPackage({ location, repository, version: "1", files });
  const names = () =>
    JSON.parse(readFileSync(join(location, "index.json"))).manifests.map(
      ({ annotations }) => annotations["org.opencontainers.image.ref.name"],
    );
  await push("acme/a", { a: "a" });
  assert.deepEqual(names(), ["1", "acme/a:1"]);
  await assert.rejects(pull({ location }, { repository: "acme/b", version: "1" }), { code: "not-found" });
  await push("acme/b", { b: "b" });
  assert.deepEqual(names(), ["acme/a:1", "acme/b:1"]);
});

test("the target's platform picks the build, as tar.gz or zip, under one signature", async () => {
  const key = signingKey();
  const files = { "bin/agent": "#!/bin/sh\n" };
  const { location, digest } = await buildPackage({
    ...AGENT,
    files,
    key,
    platforms: ["linux/arm64", "windows/amd64"],
  });
  const options = { location, publicKeys: [key.jwks] };
  for (const platform of [
    { os: "linux", architecture: "arm64" },
    { os: "windows", architecture: "amd64" },
  ]) {
    const pulled = await pull(options, { platform });
    assert.deepEqual([pulled.digest, pulled.signed, pulled.files, pulled.warnings], [digest, true, files, []]);
  }
  await assert.rejects(pull(options), { code: "platform-not-found", message: /linux\/amd64; it has "linux\/arm64"/ });
});

test("a damaged blob is refused, and publishing again mends it", async () => {
  const { location, digest } = await buildPackage({ ...AGENT, files: { a: "1" } });
  const blob = (name) => join(location, "blobs", ...name.split(":"));
  const [layer] = JSON.parse(readFileSync(blob(digest))).layers;
  for (const damaged of [layer.digest, digest]) {
    writeFileSync(blob(damaged), Buffer.alloc(layer.size));
    await assert.rejects(pull({ location }), { code: "digest-mismatch" });
    await buildPackage({ ...AGENT, location, files: { a: "1" } });
    assert.deepEqual((await pull({ location })).files, { a: "1" });
  }
});

test("a folder that is no layout says so, and its index.json is not overwritten", async () => {
  await assert.rejects(pull({ location: scratch() }), { code: "registry-setting", message: /has no index.json/ });
  const location = scratch({ "index.json": '{"mine":1}' });
  await assert.rejects(buildPackage({ ...AGENT, location, files: { a: "1" } }), { code: "registry-setting" });
  assert.equal(readFileSync(join(location, "index.json"), "utf8"), '{"mine":1}');
});
