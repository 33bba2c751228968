// In real use a pipeline pushes the package to a registry. Here it goes to a folder, so that no server is needed.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { RegistryOptions } from "agent-constructs/pulumi";

const cli = join(dirname(require.resolve("agent-constructs/package.json")), "lib/cli/main.js");

/** Signs and publishes the agent in an OCI image layout under `scratch`, and gives the settings that pull it. */
export function publishDiskWatch(version: string, scratch: string): RegistryOptions {
  const location = join(scratch, `registry-${version}`);
  const keys = join(location, "keys.json");
  if (!existsSync(keys)) {
    const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
    const push = ["push", "--package", `example/disk-watch:${version}`, join(__dirname, "disk-watch"), "--force"];
    const flags = ["--registry", location, "--signing-key-env", "SIGNING_KEY", "--public-key-out", keys];
    execFileSync(process.execPath, [cli, ...push, ...flags], { env: { SIGNING_KEY: key }, stdio: "pipe" });
  }
  return { location, publicKeys: [{ file: keys }] };
}
