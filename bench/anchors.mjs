// The least that any Pulumi provider could do with the inputs of our sub-agents.
import { join } from "node:path";
import { AGENT_RESOURCE } from "#lib/provider/loader";
import { projectRoot } from "../scripts/project.mjs";
import { scratch } from "../test/rigs/scratch.mjs";
import { newStack } from "./stacks.mjs";

/** A shell script that keeps its input in a new folder, safely on disk. */
export const writeFileIn = (folder) => `mkdir '${folder}' && cat > '${folder}/file' && sync '${folder}/file'`;

/** Dynamic resources that give their inputs back as outputs, since a refresh and a delete are shown only those. */
function storingProgram({ listFile, tracesModule }) {
  const pulumi = require("@pulumi/pulumi");
  // As our program does, or this would be no floor.
  require(tracesModule).skipDebugTraces();
  const provider = {
    async create({ stored, command }) {
      if (command) {
        const running = require("node:util").promisify(require("node:child_process").execFile)(
          command[0],
          command.slice(1),
        );
        running.child.stdin.end("text");
        await running;
      }
      return { id: "storing", outs: { stored } };
    },
  };
  const withSecrets = (_, part) => (part?.plaintext ? pulumi.secret(JSON.parse(part.plaintext)) : part);
  const list = JSON.parse(require("node:fs").readFileSync(listFile, "utf8"), withSecrets);
  for (const [index, inputs] of list.entries()) new pulumi.dynamic.Resource(provider, `storing-${index}`, inputs);
}

/** A stack whose resources store what the sub-agents of `ours` do. Each create runs `commandFor(index)`, if given. */
export async function storingStack(ours, commandFor) {
  const { stdout } = await ours.run(["stack", "export", "--show-secrets", "--stack", ours.name]);
  const agents = JSON.parse(stdout).deployment.resources.filter(({ type }) => type === AGENT_RESOURCE);
  const list = agents.map(({ inputs: { __provider, ...stored } }, index) => ({ stored, command: commandFor?.(index) }));
  const listFile = join(scratch({ list: JSON.stringify(list) }), "list");
  return newStack(storingProgram, { listFile, tracesModule: join(projectRoot, "lib/constructs/pulumi/debug-traces") });
}
