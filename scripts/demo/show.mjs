import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { projectRoot } from "../project.mjs";

const hasColour = process.stdout.isTTY && !process.env.NO_COLOR;
const bold = (text) => (hasColour ? `\x1b[1m${text}\x1b[0m` : text);

export const pulumiColour = `--color=${hasColour ? "always" : "never"}`;

export function heading(text) {
  console.log(`\n${bold(`== ${text}`)}`);
}

/** Indented, and with paths as seen from the checkout. */
export function say(text) {
  console.log(
    text
      .replaceAll(projectRoot, "")
      .trimEnd()
      .replace(/^(?=.)/gm, "   "),
  );
}

export function filesIn(folder) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile())
    .sort();
}

export function showFiles(folder) {
  for (const path of filesIn(folder)) {
    say(`${relative(projectRoot, path)} (mode ${(statSync(path).mode & 0o777).toString(8)})`);
    say(readFileSync(path, "utf8").trimEnd().replace(/^/gm, "  | "));
  }
}
