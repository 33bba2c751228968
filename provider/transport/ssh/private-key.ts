import { createPrivateKey, type KeyObject } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConnectionError } from "../../../core/errors/connection-error";
import { bareEnvironment } from "./environment";
import { privateFolder } from "./guardian";
import { ed25519InOpenSshFormat, isEncrypted } from "./key-format";
import { runOpenSsh } from "./openssh";

const ARMOUR = /-----BEGIN ([A-Z ]*PRIVATE KEY)-----(.*?)-----END \1-----/s;

/** The key with no passphrase, in a form that every OpenSSH reads. `setting` names it in errors. */
export async function usableKey(pasted: string, passphrase: string | undefined, setting: string): Promise<string> {
  const unusable = (why: string) => new ConnectionError("unusable-key", `${setting} ${why}`);
  const [, label, body] = ARMOUR.exec(pasted) ?? [];
  if (!label || !body) {
    throw unusable(
      "must be the whole text of a private key, in OpenSSH's format or PEM; give a path as { file: PATH }",
    );
  }
  const key = armour(label, body);
  const native = label.startsWith("OPENSSH");
  const encrypted = native ? isEncrypted(Buffer.from(lines(body).join(""), "base64")) : key.includes("ENCRYPTED");
  if (encrypted && !passphrase) throw unusable(`is encrypted, and ${setting}Password is not set`);
  if (native && !encrypted) return key;
  const usable = native ? await decrypt(key, passphrase) : fromPem(key, passphrase);
  if (!usable) throw unusable(encrypted ? `cannot be decrypted with ${setting}Password` : "is damaged");
  return usable;
}

// Keys arrive indented, with CRLF, or on one line with spaces or `\n` for the line ends.
function lines(body: string): string[] {
  return body.split(/(?<!:)(?:\s|\\[rn])+/).filter(Boolean);
}

function armour(label: string, body: string): string {
  const headers = lines(body).filter((line) => line.includes(":"));
  const data = lines(body).slice(headers.length).join("");
  const content = [...headers, ...(headers.length > 0 ? [""] : []), ...(data.match(/.{1,64}/g) ?? [])];
  return [`-----BEGIN ${label}-----`, ...content, `-----END ${label}-----`, ""].join("\n");
}

function fromPem(key: string, passphrase: string | undefined): string | undefined {
  let parsed: KeyObject;
  try {
    parsed = createPrivateKey({ key, passphrase });
  } catch {
    return undefined;
  }
  // Pulumi's tls provider gives Ed25519 keys as PKCS #8, which most releases of OpenSSH cannot read.
  if (parsed.asymmetricKeyType !== "ed25519") return parsed.export({ type: "pkcs8", format: "pem" }).toString();
  return armour("OPENSSH PRIVATE KEY", ed25519InOpenSshFormat(parsed).toString("base64"));
}

async function decrypt(key: string, passphrase: string | undefined): Promise<string | undefined> {
  const folder = privateFolder();
  try {
    const file = join(folder.path, "key");
    writeFileSync(file, key, { mode: 0o600 });
    const { status } = await runOpenSsh("ssh-keygen", ["-p", "-N", "", "-f", file], {
      ...bareEnvironment(),
      KEY_PASSPHRASE: passphrase,
      SSH_ASKPASS: process.execPath,
      NODE_OPTIONS: `--require ${JSON.stringify(require.resolve("./askpass"))}`,
      SSH_ASKPASS_REQUIRE: "force",
      // Before 8.4, this is what makes OpenSSH use SSH_ASKPASS.
      DISPLAY: "none",
    });
    return status === 0 ? readFileSync(file, "utf8") : undefined;
  } finally {
    folder.remove();
  }
}
