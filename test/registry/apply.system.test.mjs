import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { MediaType } from "#lib/registry/oci/media-types";
import { publish, signed, singleLayerArtifact } from "#lib/registry/publish/artifact";
import { fileLayer } from "#lib/registry/publish/layers";
import { Layout } from "#lib/registry/stores/layout";
import { buildPackage, signingKey } from "../rigs/packages.mjs";
import { needs, requireLinux } from "../rigs/requirements.mjs";
import { scratch } from "../rigs/scratch.mjs";
import { definition, failWith, project } from "./definitions.mjs";
import { AGENT } from "./pulling.mjs";

async function refusedApply(code, location, flags) {
  const root = scratch();
  const { at } = project({ "probe.json": definition({ oci: AGENT }), "other.json": signingKey().jwks });
  const host = ["--id", "probe", "--root", root, "--supervisor", "standalone"];
  await failWith(code, ["apply", "probe.json", ...host, "--registry", location, ...flags], at);
  assert.deepEqual(
    readdirSync(root, { recursive: true }).filter((path) => /probe|payload/.test(path)),
    [],
  );
}

test("an archive found unsafe at its last entry leaves nothing on the host", needs(requireLinux), async () => {
  const [content, location] = [scratch({ payload: Buffer.alloc(1e6) }), scratch()];
  symlinkSync("../..", join(content, "way-out"));
  execFileSync("tar", ["czf", "unsafe.tgz", "payload", "way-out"], { cwd: content });
  // `push` would refuse it.
  const layer = await fileLayer(MediaType.packageTar, join(content, "unsafe.tgz"), "unsafe.tgz");
  const artifact = singleLayerArtifact(MediaType.package, layer);
  await publish(new Layout(location, "write"), [signed(AGENT.repository, AGENT.version, artifact)]);
  await refusedApply("archive-unsafe", location, []);
});

test("a package that fails the signature policy leaves nothing on the host", needs(requireLinux), async () => {
  const { location } = await buildPackage({ ...AGENT, files: { payload: "1" }, key: signingKey() });
  await refusedApply("signature-invalid", location, ["--public-key", "other.json"]);
  await refusedApply("signature-missing", location, ["--require-signatures"]);
});
