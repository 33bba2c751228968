import type { Definition } from "../definition/definition";
import { BOOLEAN } from "../field-formats";
import type { PlanBuilder } from "../plan-builder";
import { type RenderSettings, readSetting } from "../settings";
import { literal, markedText } from "../templates/text";
import { field } from "../yaml/nodes";
import { buildExecutables } from "./commands";
import { buildFiles } from "./files";
import { buildHealth } from "./health";
import { buildPackages } from "./packages";
import type { HostPlan } from "./plan";
import { readTarget } from "./target";

/** `resolveValues` is called once the references that values may use are defined. */
export function buildHostPlan(
  { id, platform, deployment }: Definition,
  settings: RenderSettings,
  builder: PlanBuilder,
  resolveValues: () => void,
): HostPlan {
  const { scope, problems } = builder;
  const target = readTarget(platform === "windows" ? "windows" : "linux", settings, problems);
  const { os, agentId, root, layout } = target;
  const ownDirectory = literal(layout.own, { unknown: target.pathsUnknown });
  const hostId = settings.hostId === undefined ? undefined : readSetting(settings.hostId, "hostId", problems);
  scope.define("nr-sub:agent_id", agentId);
  scope.define("nr-sub:filesystem_agent_dir", ownDirectory);
  scope.define("nr-sub:shared_filesystem_dir", literal(layout.shared, root));
  scope.define("nr-sub:remote_dir", root);
  scope.define("nr-path:agent_dir", ownDirectory);
  scope.define("nr-ac:host_id", hostId ?? markedText([{ hole: "nr-ac:host_id" }]));
  resolveValues();

  builder.mark(["agentId"], agentId);
  builder.mark(["root"], root);
  const packages = buildPackages(deployment, target, builder);
  return {
    platform: os,
    agentId: agentId.parts.join(""),
    typeId: id,
    root: root.parts.join(""),
    ...buildFiles(deployment, target, builder),
    ...packages,
    executables: buildExecutables(field(deployment, "executables"), os, builder),
    fileLogging: builder.read(deployment, "enable_file_logging", ["fileLogging"], BOOLEAN) ?? false,
    health: buildHealth(field(deployment, "health"), os, builder),
  };
}
