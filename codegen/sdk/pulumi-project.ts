// The Pulumi project in the working directory, which must say where the plugin is.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, resolve, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isMap, parseDocument, stringify, type YAMLMap } from "../../core/bundled/yaml";
import { fatal } from "../../core/errors/problems";
import { asArray, dig } from "../../core/json";
import type { Reporter } from "../../core/reporter";
import { readTextFile } from "../../core/yaml/text-file";
import { PLUGIN_NAME } from "../../provider/plugin-package";
import { type Change, fileChange, findUpwards } from "./changes";
import type { PluginLanguage } from "./languages";
import { withListItem } from "./yaml-edit";

export interface PulumiProject {
  readonly change: Change;
  /** Where the program is, which is where its language's tools run. */
  readonly programFolder: string;
}

const FILES = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"] as const;
const PLUGIN_FOLDER = "node_modules/agent-constructs/plugin";
const HOLDS = "the plugin's path";

/** With `virtualenv`, `pulumi up` makes that folder and installs requirements.txt in it. */
const RUNTIMES = { python: { name: "python", options: { virtualenv: "venv" } }, go: "go", yaml: "yaml" };

/** Writes nothing. */
export function planProject(language: PluginLanguage, reporter: Reporter): PulumiProject {
  const file = FILES.find((name) => existsSync(name));
  if (!file) {
    const plugins = { providers: [pluginEntry(reporter)] };
    const text = stringify({ name: projectName(), runtime: RUNTIMES[language], plugins });
    return { change: fileChange(FILES[0], "new", `a ${language} project, with ${HOLDS}`, text), programFolder: "." };
  }

  const text = readTextFile(file);
  const project = parseProject(text);
  if (typeof project === "string") throw fatal("sdk-setup-failed", `${file} is not a Pulumi project: ${project}`);
  const { data } = project;
  const runtime = dig(data, "runtime", "name") ?? data.runtime;
  if (runtime !== language)
    reporter.warn(`The runtime in ${file} is not ${language}. Change it along with the program.`);
  const hasPlugin = providersOf(data).some((provider) => dig(provider, "name") === PLUGIN_NAME);
  const wanted = hasPlugin ? text : withPlugin(file, text, project, pluginEntry(reporter));
  const change = fileChange(file, hasPlugin ? "unchanged" : "changed", HOLDS, wanted);
  return { change, programFolder: programFolderOf(data.main) };
}

/** The folder's name, in the letters that Pulumi and Go both allow. */
export function projectName(): string {
  const words = basename(resolve(".")).match(/[A-Za-z\d]+/g);
  return words?.join("-") ?? "agents";
}

interface ParsedProject {
  readonly map: YAMLMap;
  readonly data: Record<string, unknown>;
}

/** Gives the cause, if the text is not a project's. */
function parseProject(text: string): ParsedProject | string {
  const document = parseDocument(text);
  try {
    if (document.errors[0]) throw document.errors[0];
    return isMap(document.contents) ? { map: document.contents, data: document.toJS() } : "it must be a map";
  } catch (error) {
    // The rest of the message quotes the file, which may hold a secret.
    return (error as Error).message.replace(/:?\n.*/s, "");
  }
}

function providersOf(data: unknown): readonly unknown[] {
  return asArray(dig(data, "plugins", "providers"));
}

function pluginEntry(reporter: Reporter): { name: string; path: string } {
  const installed = findUpwards(PLUGIN_FOLDER, ".");
  if (!installed) reporter.warn(`Pulumi will need ${PLUGIN_FOLDER}. Install this package here, with @pulumi/pulumi.`);
  return { name: PLUGIN_NAME, path: installed?.split(sep).join("/") ?? PLUGIN_FOLDER };
}

/** The result is read back, so that the file never comes to mean anything but what it did, and the entry. */
function withPlugin(file: string, text: string, { map, data }: ParsedProject, entry: object): string {
  const edited = withListItem(text, map, ["plugins", "providers"], entry);
  const found = dig(parseProject(edited), "data");
  const means = (providers: readonly unknown[]) =>
    isDeepStrictEqual(found, { ...data, plugins: { ...Object(data.plugins), providers } });
  if (means([...providersOf(data), entry]) || means([entry, ...providersOf(data)])) return edited;
  const advice = `add ${JSON.stringify(entry)} to that list, and import again`;
  throw fatal("sdk-setup-failed", `cannot add to plugins.providers in ${file}; ${advice}`);
}

function programFolderOf(main: unknown): string {
  if (typeof main !== "string" || !existsSync(main)) return ".";
  return statSync(main).isDirectory() ? main : dirname(main);
}
