import { statSync } from "node:fs";
import { join } from "node:path";
import { fatal } from "../../core/errors/problems";
import { unreadable } from "../../core/yaml/text-file";
import { exists, readFolderInstallation, rootBeside } from "./from-folder";
import { readHelmInstallation } from "./from-helm";
import type { Installation, Report } from "./installation";

export interface SourceOptions {
  /** A configuration folder, or a file of Helm values. */
  readonly source: string;
  readonly root?: string | undefined;
  readonly fleetData?: string | undefined;
}

/** `folders` are those that Agent Control owns, and so no place for the project. */
export function readSource(options: SourceOptions, report: Report): { installation: Installation; folders: string[] } {
  const { source, root = rootBeside(source) } = options;
  if (!exists(source)) throw unreadable(source, { code: "ENOENT" });
  if (!statSync(source).isDirectory()) return { installation: readHelmInstallation(source, report), folders: [] };

  if (options.fleetData !== undefined && !exists(options.fleetData)) {
    throw fatal("invalid-installation", `--fleet-data: there is no ${options.fleetData}`);
  }
  // A root that is not on this machine tells nothing of what was pushed; one without fleet-data tells that nothing was.
  const fleetData = options.fleetData ?? (root !== undefined && exists(root) ? join(root, "fleet-data") : undefined);
  const folders = [source, root, fleetData].filter((folder) => folder !== undefined);
  return { installation: readFolderInstallation(source, fleetData, report), folders };
}
