// kubectl's YAML 1.1 reader, which Helm and Flux share, is the judge of what we write and of what a scalar means.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { kubernetesTool, runTool } from "../rigs/kubernetes-tools.mjs";
import { needs } from "../rigs/requirements.mjs";
import { scratch } from "../rigs/scratch.mjs";
import { fileType, objectOf, objectType, textOf } from "./support.mjs";

const WORDS =
  "y Y yes yEs NO n On oFF true tRUE null nULL Null ~ = 12:30 1:2:3 190:20:30.15 2024-01-31 2024-01-31T10:00:00Z";
const PIECES = ["", "0", "1", "9", "_", ".", "e", "E", "-", "+", "0x", "0X", "0o", "0O", "0b", "0B", "17"];
const numberLike = PIECES.flatMap((a) => PIECES.flatMap((b) => PIECES.flatMap((c) => [a + b + c, `${a}1${b}${c}1`])));
const SCALARS = [...new Set([...WORDS.split(" "), ...numberLike])].filter((text) => !/^(-|---|\.\.\.)?$/.test(text));

async function kubectlReads(yaml) {
  const text = `apiVersion: shop.example/v1\nkind: Widget\nmetadata: {name: it}\nspec:\n${yaml.replace(/^/gm, "  ")}\n`;
  const path = join(scratch({ "it.yaml": text }), "it.yaml");
  return JSON.parse(await runTool("kubectl", ["label", "--local", "-f", path, "a=b", "-o", "json"])).spec;
}

const differences = (texts, ours, theirs) =>
  texts.flatMap((text, index) => (ours[index] === theirs[index] ? [] : [[text, ours[index], theirs[index]]]));

describe(
  "kubectl",
  needs(() => kubernetesTool("kubectl")),
  () => {
    test("reads a program's strings back as they were", async () => {
      const v = [
        ...SCALARS,
        "<<",
        "",
        " a",
        "a: b",
        "a #b",
        "a\nb\n",
        "a\n\n",
        "\ta\n",
        "a\u0085b",
        "\u2028",
        "😀",
        "\x7f",
      ];
      const yaml = textOf(fileType("${nr-var:v}", { v: "type: yaml" }), { values: { v } });
      assert.deepEqual(differences(v, v, await kubectlReads(yaml)), []);
    });

    test("gives a file's plain scalar the meaning that we give it as a whole value", async () => {
      const plain = SCALARS.filter((text) => !(Math.abs(Number(text.replaceAll("_", ""))) > 2 ** 53));
      const yaml = plain.map((text) => `- ${text}`).join("\n");
      const { spec } = objectOf(objectType('spec: "${nr-var:v}"', { v: "type: yaml" }), { values: `v:\n${yaml}` });
      assert.deepEqual(differences(plain, spec, await kubectlReads(yaml)), []);
    });
  },
);
