import { HostError } from "../../core/errors/host-error";
import type { Places } from "../places";
import { installationsOf, LEDGER_FORMAT, type Ledger, packagesOf, unitsOf } from "./ledger";
import { ledgerShape } from "./shape";

/** What a ledger names gets deleted, so nothing in it is taken on trust. */
export function parseLedger(text: string, places: Places): Ledger {
  const damaged = (why: string) =>
    new HostError(
      "ledger-damaged",
      `${places.ledger} ${why}. Restore it, or delete it and apply "${places.agentId}" again with adopt.`,
    );
  let ledger: Ledger;
  try {
    ledger = JSON.parse(text);
  } catch {
    throw damaged("is not JSON");
  }
  if (ledger?.format > LEDGER_FORMAT) {
    throw new HostError(
      "ledger-too-new",
      `${places.ledger} has format ${ledger.format}, and this release reads ${LEDGER_FORMAT}. Upgrade agent-constructs.`,
    );
  }
  const misfit = ledgerShape(ledger);
  if (misfit !== undefined) throw damaged(`is not valid at ledger${misfit}`);
  if (installationsOf(ledger).length === 0) throw damaged("records no apply");
  if (ledger.agentId !== places.agentId) throw damaged(`is that of "${ledger.agentId}"`);
  if (places.key(ledger.root) !== places.key(places.root)) {
    const why = `was written for the root ${ledger.root}. Give the root by that path.`;
    throw new HostError("ledger-damaged", `${places.ledger} ${why}`);
  }
  const foreign = foreignName(ledger, places);
  if (foreign !== undefined) throw damaged(`names ${JSON.stringify(foreign)}, which cannot be this sub-agent's`);
  return ledger;
}

function foreignName(ledger: Ledger, places: Places): string | undefined {
  const { path: rules, layout } = places;
  const isName = (name: string) => !["", ".", ".."].includes(name) && rules.basename(name) === name;
  const isPlain = (path: string) => rules.isAbsolute(path) && rules.resolve(path) === path;
  const isUnitName = (name: string) => isName(name) && name.startsWith(`agent-constructs-${places.agentId}.`);
  const isOurs = (path: string) =>
    isPlain(path) &&
    ([layout.own, layout.packages, layout.logs].some((directory) => places.isAtOrInside(directory, path)) ||
      [layout.shared, places.state].some((directory) => places.isInside(directory, path)) ||
      isUnitName(rules.basename(path)));

  const installations = installationsOf(ledger);
  const packages = packagesOf(installations);
  const { swaps = [], modes = {}, created = [], units = [] } = ledger.pending ?? {};
  const swapped = swaps.flatMap(({ directory, saved, added }) =>
    [...saved, ...added].map((name) => ({ directory, name })),
  );
  return (
    installations.flatMap(({ entries }) => Object.keys(entries)).find((path) => !isOurs(path)) ??
    packages.find(({ directory }) => !isPlain(directory) || !places.isInside(layout.packages, directory))?.directory ??
    packages
      .flatMap(({ content }) => Object.keys(content?.entries ?? {}))
      .find((path) => !path.split("/").every(isName)) ??
    swapped.find(({ directory, name }) => !isName(name) || !isOurs(rules.join(directory, name)))?.name ??
    swaps.find(({ directory }) => !isPlain(directory))?.directory ??
    Object.keys(modes).find((path) => !isOurs(path)) ??
    created.find((path) => !isOurs(path) && ![...places.common, ...places.ancestors(places.states)].includes(path)) ??
    [...unitsOf(installations), ...units].find(({ name }) => !isUnitName(name))?.name
  );
}
