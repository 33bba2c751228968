// The machine's script: scripts/main.sh, and of all other functions only those that the steps need, since room is short.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const OWN = ["steps", "checks", "files", "commands", "units", "http", "packages", "health", "references"];

/** What is taken from the engine's scripts, by file. Their other names would clash. */
const BORROWED = {
  "target/linux/session.sh": `exists is_directory pick with_picked pick_existing change_to enter delete launcher
    group_of marked_groups op_agent_control op_directories op_end_leftovers op_execute op_lock op_mode op_open
    op_open_tree op_prune op_read_as op_remove op_rename`,
  "accounts/account.sh": "has_user has_group create",
  "supervisor/scripts/manager.sh": "if_booted",
  "supervisor/scripts/systemd-control.sh": "flush_links enable_units unlink_units stop_with_timers",
  "supervisor/scripts/systemd-services.sh": "property is_enabled take give",
};

/** A function of one line or of several, or a quoted text. */
const DEFINITION = /^(\w+)(?:\(\) [{(](?:.+|\n[\s\S]*?^[})])|='[^']*')$/gm;

export function programFor(operations: Iterable<string>): string {
  const definitions = allDefinitions();
  const main = read("first-boot/scripts/main.sh");
  const needed = new Set([...wordsOf(main), ...[...operations].map((name) => `op_${name}`)]);
  // A set's iterator also visits what is added meanwhile.
  for (const name of needed) for (const word of wordsOf(definitions.get(name) ?? "")) needed.add(word);
  const used = [...definitions].filter(([name]) => needed.has(name)).map(([, text]) => text);
  return [...used, main].join("\n").replace(/^\s+/gm, "");
}

function allDefinitions(): Map<string, string> {
  const own = OWN.flatMap((name) => [...definitionsIn(`first-boot/scripts/${name}.sh`)]);
  const borrowed = Object.entries(BORROWED).flatMap(([file, names]) => {
    const definitions = definitionsIn(file);
    return wordsOf(names).map((name) => {
      const text = definitions.get(name);
      if (text === undefined) throw new TypeError(`${file} has no ${name}`);
      return [name, text] as const;
    });
  });
  return new Map([...borrowed, ...own]);
}

function definitionsIn(file: string): Map<string, string> {
  return new Map([...read(file).matchAll(DEFINITION)].map(([text, name = ""]) => [name, text]));
}

/** Without comments. */
function read(file: string): string {
  return readFileSync(join(__dirname, "..", file), "utf8").replace(/^ *#.*\n/gm, "");
}

/** But for flags. */
function wordsOf(text: string): string[] {
  return text.match(/(?<![\w-])\w+/g) ?? [];
}
