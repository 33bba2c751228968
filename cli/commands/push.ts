import type { Command } from "commander";
import { readCredential } from "../../core/credential";
import { parsePackage } from "../../registry/oci/reference";
import type { PublishOptions } from "../../registry/publish/artifact";
import type { Build } from "../../registry/publish/package";
import { addExamples } from "../help";
import { stderrReporter } from "../output";
import { printPublished } from "../published";
import { accessOptions, addAccessOptions, credentialOf, credentialOptions } from "../registry-options";

interface Flags {
  readonly package: string;
  readonly publicKeyOut?: string;
  readonly force?: boolean;
  readonly format: string;
}

export function define(command: Command): void {
  command
    .summary("publish agent types, or a package")
    .description(
      "Publish definitions, or with --package an agent's builds, to a registry or an OCI layout folder. " +
        "The same input gives the same digest.",
    )
    .argument("<paths...>", "definition files and folders; with --package, [OS/ARCH=]PATH of a folder, tar.gz or zip")
    .requiredOption("--registry <location>", "HOST[:PORT][/PREFIX], or an OCI layout folder")
    .requiredOption("--package <repository:tag>", "publish the paths as this package");
  for (const option of credentialOptions("signing-key", "an Ed25519 private key (PEM)")) command.addOption(option);
  command
    .option("--public-key-out <file>", "add the signing key's public half to this JWKS file")
    .option("--force", "move a tag that points to other content")
    .action(push);
  addAccessOptions(command, "registry");
  addExamples(
    command,
    "push ./agent-types --registry registry.example.com --signing-key-file signing.pem",
    "push --package acme/probe:1.2.0 linux/amd64=./amd64 linux/arm64=arm64.tar.gz --registry registry.example.com",
    "push --package acme/probe:1.2.0 ./build --registry ./layout",
  );
}

async function push(paths: string[], flags: Flags, command: Command): Promise<void> {
  const { openDestination }: typeof import("../../registry/stores/open") = require("../../registry/stores/open");
  const { publishPackage }: typeof import("../../registry/publish/package") = require("../../registry/publish/package");
  const to = openDestination(accessOptions(command, "registry"), stderrReporter);
  const builds = paths.map((path) => parseBuild(path, command));
  const options = { force: flags.force, signingKey: await signingKey(flags, command) };
  printPublished(to.name, await publishPackage(to, parsePackage(flags.package), builds, options), flags.format);
}

function parseBuild(argument: string, command: Command): Build {
  const [, os, architecture, path = ""] = /^(\w+)\/(\w+)=(.+)$/s.exec(argument) ?? [];
  if (!architecture) return { path: argument };
  if (os !== "linux" && os !== "windows") command.error(`error: ${argument}: the operating system is linux or windows`);
  if (/^(x86_64|x64|aarch64)$|[A-Z]/.test(architecture)) {
    command.error(`error: ${argument}: spell the architecture as OCI does, such as amd64 or arm64`);
  }
  return { path, platform: { os, architecture } };
}

async function signingKey({ publicKeyOut }: Flags, command: Command): Promise<PublishOptions["signingKey"]> {
  const credential = credentialOf(command, "signingKey");
  if (!credential) return publicKeyOut ? command.error("error: --public-key-out needs a signing key") : undefined;
  const { parseSigningKey }: typeof import("../../registry/trust/keys") = require("../../registry/trust/keys");
  const { addToKeySet }: typeof import("../../registry/publish/key-set") = require("../../registry/publish/key-set");
  const key = parseSigningKey(readCredential(credential, "The signing key"), "The signing key");
  if (publicKeyOut) await addToKeySet(publicKeyOut, key);
  return key;
}
