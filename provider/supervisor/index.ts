import { HostError } from "../../core/errors/host-error";
import { standaloneSupervisor } from "./standalone";
import type { Supervisor, SupervisorContext, SupervisorKind } from "./supervisor";
import { systemdSupervisor } from "./systemd/systemd";

export function createSupervisor(kind: SupervisorKind, context: SupervisorContext): Supervisor {
  switch (kind) {
    case "systemd":
    case "systemd-user":
      return systemdSupervisor(kind, context);
    case "standalone":
      return standaloneSupervisor(context);
    default:
      throw new HostError("invalid-unit", `There is no supervisor "${kind}": use systemd, systemd-user or standalone`);
  }
}
