import { HostError } from "../../core/errors/host-error";
import type { Entry } from "../ledger/ledger";
import { packageEntries } from "./observe";
import type { Site } from "./site";
import { PRIVATE_FILE, type Wanted } from "./wanted";

/**
 * Gives each `copy_from_file` entry its source's digest and mode. Until the packages are in place and their hooks have
 * run, a source that is missing from one of them may still come.
 */
export async function resolveCopies(
  site: Site,
  wanted: Wanted,
  { final }: { readonly final: boolean },
): Promise<Wanted> {
  const { target, places } = site;
  const copies = [...wanted.contents].flatMap(([path, content]) =>
    "copyOf" in content ? [{ path, source: content.copyOf }] : [],
  );
  if (copies.length === 0) return wanted;
  const { packages } = wanted.installation;
  const packaged = new Map(packages.flatMap((one) => Object.entries(packageEntries(places, one))));

  const entryFor = async (path: string, source: string): Promise<Entry> => {
    const known = packaged.get(source);
    if (known?.kind === "file")
      return { kind: "file", mode: (known.mode ?? PRIVATE_FILE) & 0o777, digest: known.digest };
    const refuse = (why: string) => new HostError("bad-copy-source", `${path} cannot be copied from ${source}: ${why}`);
    const [realRoot, real, found] = await Promise.all([
      target.resolve(places.root),
      target.resolve(source),
      target.inspect([source], { follow: true }),
    ]);
    const facts = found.get(source);
    if (!realRoot || !real || !facts) {
      if (!final && packages.some(({ directory }) => places.isInside(directory, source))) return { kind: "file" };
      throw refuse("there is no such file");
    }
    if (!places.isInside(realRoot, real)) throw refuse(`it leads out of the root, to ${real}`);
    if (facts.kind !== "file" || facts.digest === undefined) throw refuse("it is not a file that can be read");
    return { kind: "file", mode: (facts.mode ?? PRIVATE_FILE) & 0o777, digest: facts.digest };
  };

  const resolved = await Promise.all(copies.map(async ({ path, source }) => [path, await entryFor(path, source)]));
  const entries = { ...wanted.installation.entries, ...Object.fromEntries(resolved) };
  return { ...wanted, installation: { ...wanted.installation, entries } };
}
