import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./scratch.mjs";

/** A new key pair, as `{ file, privateKey, publicKey }`. `flags` go to ssh-keygen. */
export function newKey({ type = "ed25519", passphrase = "", flags = [] } = {}) {
  const file = join(scratch(), "key");
  execFileSync("ssh-keygen", ["-q", "-t", type, "-N", passphrase, "-C", "", ...flags, "-f", file]);
  return { file, privateKey: readFileSync(file, "utf8"), publicKey: readFileSync(`${file}.pub`, "utf8").trim() };
}

/** An SSH configuration file that reads none of this machine's keys, agent or known hosts. `lines` come first. */
export function sshConfig(lines = "", knownHosts = "") {
  const folder = scratch({ known_hosts: knownHosts });
  const isolated = [
    "Host *",
    `UserKnownHostsFile ${folder}/known_hosts`,
    "GlobalKnownHostsFile /dev/null",
    "IdentityFile /nonexistent",
    "IdentityAgent none",
    // It takes half the time of the default.
    "KexAlgorithms curve25519-sha256",
  ];
  const file = join(scratch({ config: [lines, ...isolated, ""].join("\n") }), "config");
  return { file, knownHosts: join(folder, "known_hosts") };
}
