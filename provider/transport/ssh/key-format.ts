// OpenSSH's own format for private keys, as its PROTOCOL.key describes it.
import type { KeyObject } from "node:crypto";

const MAGIC = Buffer.from("openssh-key-v1\0");
const UNENCRYPTED = Buffer.concat([MAGIC, strings("none", "none", "")]);

export function isEncrypted(key: Buffer): boolean {
  return startsWith(key, MAGIC) && !startsWith(key, UNENCRYPTED);
}

export function ed25519InOpenSshFormat(key: KeyObject): Buffer {
  const { d = "", x = "" } = key.export({ format: "jwk" });
  const [seed, point] = [Buffer.from(d, "base64url"), Buffer.from(x, "base64url")];
  const publicKey = strings("ssh-ed25519", point);
  const checks = Buffer.concat([uint32(0), uint32(0)]);
  const secret = Buffer.concat([checks, publicKey, strings(Buffer.concat([seed, point]), "")]);
  const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7].slice(0, (8 - (secret.length % 8)) % 8));
  return Buffer.concat([UNENCRYPTED, uint32(1), strings(publicKey, Buffer.concat([secret, padding]))]);
}

function strings(...values: (string | Buffer)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => [uint32(value.length), Buffer.from(value)]));
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function startsWith(bytes: Buffer, prefix: Buffer): boolean {
  return bytes.subarray(0, prefix.length).equals(prefix);
}
