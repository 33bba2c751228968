import { type PlatformPath, posix, win32 } from "node:path";
import type { OperatingSystem } from "./plan";

export const DEFAULT_ROOTS: Readonly<Record<OperatingSystem, string>> = {
  linux: "/var/lib/newrelic-agent-control",
  windows: "C:\\ProgramData\\New Relic\\newrelic-agent-control",
};

/** The target's path rules, which never come from the machine that we run on. */
export function targetPaths(os: OperatingSystem): PlatformPath {
  return os === "windows" ? win32 : posix;
}

/** The directories that the format gives one sub-agent. */
export interface AgentLayout {
  readonly own: string;
  readonly shared: string;
  /** Holds `PACKAGE/VERSION`. */
  readonly packages: string;
  readonly logs: string;
}

export function agentLayout(os: OperatingSystem, root: string, agentId: string): AgentLayout {
  const { join } = targetPaths(os);
  return {
    own: join(root, "filesystem", agentId),
    shared: join(root, "shared-filesystem"),
    packages: join(root, "packages", agentId),
    logs: join(root, "log", agentId),
  };
}
