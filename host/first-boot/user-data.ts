// User data in the form that is asked for, within the cloud's limit. Pure.
import { type Document, isMap, isSeq, parseDocument, Scalar, type YAMLSeq } from "../../core/bundled/yaml";
import { HostError } from "../../core/errors/host-error";
import { fatal } from "../../core/errors/problems";
import type { UserDataSettings } from "./options";
import { compressed, selfExtracting } from "./self-extracting";

const EC2_LIMIT = 16_384;
const HEADER = "#cloud-config";
/** cloud-init keeps the user data itself there, so a secret in it reaches no new place. */
const SCRIPT_DIRECTORY = "/var/lib/cloud";

export function userDataOf(ids: readonly string[], program: string, steps: string, settings: UserDataSettings): string {
  const script = selfExtracting(`agent-constructs installs ${ids.join(", ")}.`, program, steps);
  const text = settings.script ? script : withScript(settings.cloudConfig, `agent-constructs-${ids[0]}.sh`, script);
  const isEncoded = settings.encoding === "base64";
  const bytes = isEncoded ? compressed(text) : Buffer.from(text);
  checkSize(bytes.length, settings);
  return isEncoded ? bytes.toString("base64") : text;
}

function withScript(cloudConfig: string | undefined, name: string, content: string): string {
  const document = readCloudConfig(cloudConfig ?? "");
  const path = `${SCRIPT_DIRECTORY}/${name}`;
  const permissions = Object.assign(new Scalar("0600"), { type: Scalar.QUOTE_DOUBLE });
  listAt(document, "write_files").add(document.createNode({ path, permissions, content }));
  const commands = listAt(document, "runcmd");
  // cloud-init reports the status of the last command alone. Ours must not hide a failure of the user's last.
  const command = commands.items.length > 0 ? `(before=$?; sh ${path} && exit $before)` : `sh ${path}`;
  commands.add(document.createNode(command));
  return `${HEADER}\n${document.toString({ lineWidth: 0, indentSeq: false })}`;
}

/** Makes it, if the key is missing or has nothing under it. */
function listAt(document: Document, key: string): YAMLSeq {
  if (!document.get(key)) document.delete(key);
  if (!document.has(key)) document.set(key, document.createNode([]));
  const list = document.get(key);
  if (!isSeq(list)) throw wrongCloudConfig(`has a ${key} that is not a list`);
  list.flow = false;
  return list;
}

/** Every scalar stays text, so it keeps its spelling: cloud-init reads `0644` and `no` as YAML 1.1 does. */
function readCloudConfig(text: string): Document {
  const [first = ""] = text.trimStart().split("\n");
  if (/^(#!|#include|#cloud-(boothook|config-)|## *template:|Content-Type:|MIME-Version:)/i.test(first)) {
    throw wrongCloudConfig(`must be a plain ${HEADER} document. For other kinds, add the script as a part of its own.`);
  }
  const body = text.replace(/^\s*#cloud-config[ \t]*(\r?\n|$)/, "");
  const document: Document = parseDocument(body, { schema: "failsafe", logLevel: "silent" });
  const [error] = document.errors;
  // The parser's own message would show the line, which may hold a secret.
  if (error) {
    const line = (error.linePos?.[0].line ?? 1) + text.split("\n").length - body.split("\n").length;
    throw wrongCloudConfig(`is not valid YAML, at line ${line}`);
  }
  document.contents ??= document.createNode({});
  if (!isMap(document.contents)) throw wrongCloudConfig("must hold a map");
  document.contents.flow = false;
  return document;
}

function wrongCloudConfig(why: string): Error {
  return fatal("invalid-setting", `cloudConfig (--cloud-config) ${why}`);
}

function checkSize(size: number, { maxBytes = EC2_LIMIT, encoding }: UserDataSettings): void {
  if (size <= maxBytes) return;
  const advice = [
    `the user data takes ${size} bytes, and the limit is ${maxBytes}.`,
    ...(encoding === "base64" ? [] : ['With the encoding "base64" (--encoding) it takes a quarter less.']),
    "Put large files in a package or in the image, or raise maxBytes (--max-bytes) if your cloud takes more.",
  ];
  throw new HostError("user-data-too-large", advice.join(" "));
}
