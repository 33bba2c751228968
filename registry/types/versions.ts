import { maxSatisfying, rsort, valid, validRange } from "semver";
import type { AgentType } from "../../core/agent-type";
import { RegistryError } from "../../core/errors/registry-error";
import { alternatives, quoted } from "../../core/errors/wording";
import type { LockedClient } from "../lock/locked-client";
import { formatRequest, type TypeRequest } from "./request";
import { isExactVersion, versionsIn } from "./tags";

/** For a range: the highest local version that fits, else the locked one, else the registry's highest. */
export async function chooseVersion(
  locked: LockedClient,
  request: TypeRequest,
  repository: string,
  local: readonly AgentType[],
): Promise<string> {
  const { namespace, name, version: range } = request;
  if (isExactVersion(range)) return range;
  const label = formatRequest(request);
  if (validRange(range) === null) {
    const forms = "a version such as 1.2.0, or a range such as ^1.2 or *";
    throw new RegistryError("registry-setting", `${quoted(range)} in ${namespace}/${name} is not ${forms}`);
  }
  const own = local.filter((type) => type.namespace === namespace && type.name === name).map(({ version }) => version);
  const known = maxSatisfying(own, range) ?? locked.held(locked.lock.ranges[label]);
  if (known) return known;

  const { source } = locked.client;
  const versions = rsort(versionsIn(await source.tags(repository), name).filter((version) => valid(version)));
  const best = maxSatisfying(versions, range);
  if (!best) {
    const others = versions.length > 0 ? `; it has ${alternatives(versions)}` : "";
    throw new RegistryError("not-found", `${source.name} has no type ${label} in ${repository}${others}`);
  }
  locked.lock.ranges[label] = best;
  return best;
}
