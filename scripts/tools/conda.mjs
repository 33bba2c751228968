import { join } from "node:path";
import { fetchOnce, fetchStep, findOnPath, Unavailable } from "./cache.mjs";

/** The path of a program from conda-forge. `packages` are match specs, such as "oras=1.2.3". */
export function condaProgram(program, ...packages) {
  const prefix = fetchOnce("conda", packages.join("+"), (folder) => {
    if (!findOnPath("micromamba")) throw new Unavailable(`${program} is fetched with micromamba, which is not on PATH`);
    fetchStep("micromamba", [
      "create",
      "-q",
      "-y",
      "-p",
      folder,
      "--override-channels",
      "-c",
      "conda-forge",
      ...packages,
    ]);
  });
  return join(prefix, "bin", program);
}
