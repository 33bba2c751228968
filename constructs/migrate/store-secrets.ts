// Secrets go from the installation to their store through a pipe: never by way of a file, a terminal or an argument.
import { spawnSync } from "node:child_process";
import { fatal } from "../../core/errors/problems";
import { maskSecrets } from "../../core/mask";
import type { Target } from "../generator/module";
import type { Setting } from "./configuration";

export const FLUX_SECRET = { name: "agent-variables", namespace: "flux-system" };

/** Gives the names under which it stored them. */
export function storeSecrets(settings: readonly Setting[], target: Target, project: string): string[] {
  const secrets = new Map(
    settings.flatMap((setting) => {
      const value = setting.reveal();
      return value === undefined ? [] : [[target === "pulumi" ? setting.key : setting.name, value] as const];
    }),
  );
  const run = (program: string, args: string[], input: string) => {
    const { status, error, stderr } = spawnSync(program, args, { cwd: project, input, encoding: "utf8" });
    if (status === 0) return;
    const isMissing = (error as NodeJS.ErrnoException | undefined)?.code === "ENOENT";
    const why = isMissing
      ? `${program} is not on PATH`
      : maskSecrets(stderr?.trim() ?? String(error), secrets.values());
    throw fatal("secrets-not-stored", `${program} ${args.join(" ")} failed: ${why}`);
  };
  if (target === "pulumi") {
    for (const [key, value] of secrets) run("pulumi", ["config", "set", "--secret", key], value);
  } else if (secrets.size > 0) {
    const secret = { apiVersion: "v1", kind: "Secret", metadata: FLUX_SECRET, stringData: Object.fromEntries(secrets) };
    // Unlike `apply`, `create` overwrites nothing, and keeps no copy of the values in an annotation.
    run("kubectl", ["create", "--filename", "-"], JSON.stringify(secret));
  }
  return [...secrets.keys()];
}
