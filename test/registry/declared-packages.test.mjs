import assert from "node:assert/strict";
import { test } from "node:test";
import { declaredPackages } from "#lib/registry/types/packages";
import { typeOf } from "../core/support.mjs";

test("a package is known, with its key, though the type needs another root and a version of the user's", () => {
  const type = typeOf({
    variables: { version: 'type: string, default: ""', keys: "type: string, default: https://keys.example/jwks" },
    deployment: `{
      packages: {p: {download: {oci: {repository: a/p, version: "\${nr-var:version}", public_key_url: "\${nr-var:keys}"}}}},
      filesystem: {f: {kind: file, copy_from_file: /opt/agents/f}}
    }`,
  });
  const [{ repository, version, publicKeyUrl }] = declaredPackages(type);
  assert.deepEqual([repository, version, publicKeyUrl], ["a/p", undefined, "https://keys.example/jwks"]);
});
