import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fetchOnce, fetchStep, findOnPath, Unavailable } from "./cache.mjs";

/** A folder with Debian packages unpacked in it. Nothing is installed, so dependencies must be named too. */
export function debianFolder(...packages) {
  if (!findOnPath("apt-get")) throw new Unavailable(`${packages[0]} is fetched with apt-get, which is not on PATH`);
  const lists = fetchOnce("debian", "package lists", (folder) => {
    mkdirSync(join(folder, "partial"), { recursive: true });
    fetchStep("apt-get", [...privateLists(folder), "update"]);
  });
  return fetchOnce("debian", packages.join("+"), (folder) => {
    const downloads = join(folder, "downloads");
    mkdirSync(downloads, { recursive: true });
    fetchStep("apt-get", [...privateLists(lists), "download", ...packages], { cwd: downloads });
    for (const file of readdirSync(downloads)) fetchStep("dpkg", ["-x", join(downloads, file), folder]);
    rmSync(downloads, { recursive: true });
  });
}

// Lists of our own need no root, and leave the machine's as they are.
function privateLists(folder) {
  return [`Dir::State::Lists=${folder}`, "Dir::Cache::pkgcache=", "Dir::Cache::srcpkgcache="].flatMap((o) => ["-o", o]);
}
