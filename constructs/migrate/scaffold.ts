// The files that every project has, whatever its sub-agents.
import type { TypeRegistryOptions } from "../../registry/options";
import { findSecrets } from "./secrets/in-text";
import type { Placement } from "./shared-settings";

const json = (data: object) => `${JSON.stringify(data, null, 2)}\n`;

export const PROGRAM_FILES = { pulumi: "index.ts", cdk8s: "main.ts" };

/** This package is not among the dependencies: it is not on npm, and the name there could be anybody's. */
export function scaffold(name: string, { target, platform }: Placement, importCommand: string): Record<string, string> {
  const peers: Record<string, string> = require("agent-constructs/package.json").peerDependencies;
  const isCdk8s = target === "cdk8s";
  const needed = isCdk8s
    ? ["cdk8s", "constructs"]
    : [...(platform === "kubernetes" ? ["@pulumi/kubernetes"] : []), "@pulumi/pulumi"];
  const compilerOptions = { strict: true, target: "ES2022", module: "node16", types: ["node"], skipLibCheck: true };
  return {
    "package.json": json({
      name,
      private: true,
      main: PROGRAM_FILES[target],
      scripts: { import: importCommand, ...(isCdk8s && { synth: "tsx main.ts" }) },
      dependencies: Object.fromEntries(needed.map((peer) => [peer, peers[peer]])),
      devDependencies: { "@types/node": "^20.19.0", ...(isCdk8s && { tsx: "^4.19.0" }), typescript: "^5.9.0" },
    }),
    "tsconfig.json": json({ compilerOptions: { ...compilerOptions, moduleResolution: "node16" } }),
    ".gitignore": "node_modules/\n",
    ...(isCdk8s
      ? { "cdk8s.yaml": "language: typescript\napp: npm run --silent synth\n" }
      : { "Pulumi.yaml": `name: "${name}"\nruntime: nodejs\n` }),
  };
}

/** The command that writes `imports/` anew. A flag whose value is secret, or is not one word to a shell, is left out. */
export function importCommand(
  sources: readonly string[],
  { target, platform }: Placement,
  registry: TypeRegistryOptions | undefined,
  known: ReadonlySet<string>,
): string {
  const isSafe = (word: string) => /^[\w./:@=+-]+$/.test(word) && findSecrets(word, "", known).length === 0;
  const flag = (name: string, value: string | undefined) => (value && isSafe(value) ? [`--${name} ${value}`] : []);
  const { location, typesRepository, typesKeyUrl, plainHttp, verifySignatures } = registry ?? {};
  return [
    `agent-constructs import ${sources.join(" ")} --target ${target} --platform ${platform}`,
    ...flag("registry", location),
    ...flag("types-repository", typesRepository),
    ...flag("types-key-url", typesKeyUrl),
    ...(plainHttp ? ["--plain-http"] : []),
    ...(verifySignatures === false ? ["--no-verify-signatures"] : []),
  ].join(" ");
}
