// A swap replaces a path whole. Where that path is a `dir`, others may have put things in it since it was looked at.
import { HostError } from "../../core/errors/host-error";
import type { Installation, Pending } from "../ledger/ledger";
import type { Places } from "../places";
import { declaredByOthers } from "./claims";
import { diffPaths, type PathStep } from "./diff-paths";
import { type DiskState, observeDisk } from "./observe";
import type { Site } from "./site";
import { type Batch, swappedPaths, undoSwaps } from "./swaps";

/** All who declare a shared directory may find the same thing in its way. Only the first one replaces it. */
export async function sparingNeighbours(
  site: Site,
  { steps, isMap }: Batch,
  disk: DiskState,
  swap: (steps: readonly PathStep[]) => Promise<void>,
): Promise<void> {
  const contested = steps
    .filter(({ action, path }) => action === "make" && site.places.isShared(path) && !isMap(path))
    .map(({ path }) => path)
    .filter((path) => disk.paths.has(path));
  if (contested.length === 0) return swap(steps);
  return site.withRootLock(async () => {
    const now = await site.target.inspect(contested, { skipContent: true });
    await swap(steps.filter(({ path }) => now.get(path)?.kind !== "directory"));
  });
}

/** What a shared directory has replaced does not come back while another sub-agent declares that directory. */
export async function undoSparingNeighbours(site: Site, pending: Pending, installations: readonly Installation[]) {
  const { places, target } = site;
  const contested = swappedDirectories(places, pending, installations).some((path) => places.isShared(path));
  if (!contested) return target.change(undoSwaps(places, pending));
  return site.withRootLock(async () => {
    const isDeclared = await declaredByOthers(site);
    const swaps = pending.swaps.map((swap) => ({
      ...swap,
      saved: swap.saved.filter((name) => !isDeclared(places.path.join(swap.directory, name))),
    }));
    await target.change(undoSwaps(places, { ...pending, swaps }));
  });
}

/** A change that an earlier run has left may have been in use for days. */
export async function checkNothingIsLost(site: Site, earlier: Pending, installations: readonly Installation[]) {
  const { places } = site;
  const [latest] = installations.slice(-1);
  const directories = swappedDirectories(places, earlier, installations);
  if (!latest || directories.length === 0) return;
  const isDeclared = await declaredByOthers(site);
  const doomed = directories.filter((path) => !isDeclared(path));
  const entries = Object.fromEntries(doomed.map((path) => [path, { kind: "file" } as const]));
  const disk = await observeDisk(site, { ...latest, entries, packages: [] }, installations);
  const attempted = installations.map((one) => one.entries);
  const [foreign] = diffPaths(places, entries, { applied: {}, attempted }, disk).occupied;
  if (foreign === undefined) return;
  throw new HostError("path-occupied", `that would delete what agent-constructs did not write:\n  ${foreign}`);
}

function swappedDirectories(places: Places, pending: Pending, installations: readonly Installation[]): string[] {
  return swappedPaths(places, pending)
    .filter((path) => places.isShared(path) || places.isAtOrInside(places.layout.own, path))
    .filter((path) => installations.some(({ entries }) => entries[path]?.kind === "directory"));
}
