// Whether a host's programs can do all that changes ask of them.
import { HostError } from "../../../core/errors/host-error";
import { unfitTools } from "./answers";
import type { ShellClient } from "./client";
import { needsRenaming } from "./variables";

const FIT_FOR_MS = 60_000;

/** The latest trial on each host, by label and greeting: that tells the machine, the account and PATH. */
const trials = new Map<string, Promise<string[]>>();

export async function checkTools(client: ShellClient, variables: readonly string[]): Promise<void> {
  const odd = variables.find(needsRenaming);
  const failed = await failingTools(client);
  const essential = failed.filter((command) => command !== "env -S");
  if (essential.length > 0) throw unfitTools(client.label, essential);
  if (odd === undefined || failed.length === 0) return;
  const need = `the variable ${JSON.stringify(odd)} needs "env -S", which ${client.label} lacks`;
  throw new HostError("missing-program", `${need}. Rename it, or install GNU coreutils 8.30 or later.`);
}

/** A trial costs the host 15 processes, so its other sub-agents go by one that passes. */
async function failingTools(client: ShellClient): Promise<string[]> {
  const host = `${client.label}\0${(await client.session.greeting).output}`;
  const earlier = trials.get(host);
  if (earlier && (await earlier.catch(() => undefined))?.length === 0) return [];

  const trial = tryTools(client);
  trials.set(host, trial);
  setTimeout(() => trials.delete(host), FIT_FOR_MS).unref();
  return trial;
}

async function tryTools(client: ShellClient): Promise<string[]> {
  const failed = await client.must("try the host's programs", "probe");
  return failed.toString().split("\n").filter(Boolean);
}
