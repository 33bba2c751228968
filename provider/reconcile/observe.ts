import { type Entries, type Installation, type InstalledPackage, packagesOf, unitKey, unitsOf } from "../ledger/ledger";
import { outermostFirst, type Places } from "../places";
import type { UnitState } from "../supervisor/supervisor";
import type { PathFacts } from "../target/target";
import { namesBySupervisor, type Site } from "./site";

export interface DiskState {
  /** The paths that exist. What is reached through a link under the root is not ours, and does not count. */
  readonly paths: ReadonlyMap<string, PathFacts>;
  /** The names in each map, and in each directory that is to become something else. */
  readonly listings: ReadonlyMap<string, readonly string[]>;
}

/** By `unitKey`. */
export type UnitStates = ReadonlyMap<string, UnitState>;

export interface Observation extends DiskState {
  readonly units: UnitStates;
}

/** A package's entries by absolute path. */
export function packageEntries(places: Places, { directory, content }: InstalledPackage): Entries {
  const entries = Object.entries(content?.entries ?? {});
  return Object.fromEntries(entries.map(([path, entry]) => [places.path.join(directory, path), entry]));
}

/** Looks at all that is wanted, and all that the ledger records, in one round trip. */
export async function observeDisk(
  site: Site,
  wanted: Installation,
  recorded: readonly Installation[],
): Promise<DiskState> {
  const { target, places } = site;
  const all = [...recorded, wanted];
  const inPackages = packagesOf(all)
    .filter(({ directory }) => wanted.packages.some((current) => current.directory === directory))
    .flatMap((installed) => Object.entries(packageEntries(places, installed)));
  const known = new Map<string, PathFacts>();
  for (const [path, { stamp, digest }] of inPackages) if (stamp) known.set(path, { kind: "file", stamp, digest });
  const paths = outermostFirst([
    ...[...places.ancestors(places.states), places.states, places.state, places.work, ...places.common],
    ...all.flatMap(({ entries }) => Object.keys(entries)),
    ...packagesOf(all).map(({ directory }) => directory),
    ...inPackages.map(([path]) => path),
  ]);
  const listed = outermostFirst(
    all
      .flatMap(({ entries }) => Object.entries(entries))
      .filter(([path, { kind }]) => kind !== "file" && wanted.entries[path]?.kind !== "directory")
      .map(([path]) => path),
  );

  const [found, names] = await Promise.all([
    target.inspect(paths, { known }),
    Promise.all(listed.map((directory) => target.list(directory))),
  ]);
  dropBehindLinks(places, found);
  const listings = listed
    .map((directory, index) => [directory, (names[index] ?? []).filter((name) => name !== places.via)] as const)
    .filter(([directory]) => found.get(directory)?.kind === "directory");
  return { paths: found, listings: new Map(listings) };
}

/** Every directory between the root and a path must have been looked at too. */
export function dropBehindLinks(places: Places, found: Map<string, PathFacts>): void {
  for (const path of outermostFirst(found.keys())) {
    const parent = places.path.dirname(path);
    if (places.isInside(places.root, parent) && found.get(parent)?.kind !== "directory") found.delete(path);
  }
}

export async function observeUnits(site: Site, installations: readonly Installation[]): Promise<UnitStates> {
  const states = namesBySupervisor(unitsOf(installations)).map(async ([supervisor, names]) => {
    const byName = await site.query((await site.supervisor(supervisor)).states(names));
    return Object.entries(byName).map(([name, state]) => [unitKey({ supervisor, name }), state] as const);
  });
  return new Map((await Promise.all(states)).flat());
}
