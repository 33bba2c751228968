import { type ApiObject, type App, Chart, YamlOutputType } from "cdk8s";
import { AgentObject } from "./agent-object";

/**
 * With a file for each resource, cdk8s names it by kind and name alone, and lets one overwrite another. The object
 * that is lost would then be pruned from the cluster.
 */
export function fileClashes({ yamlOutputType }: Partial<App>, objects: readonly ApiObject[]): string[] {
  const hasFolders = yamlOutputType === YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE;
  if (!hasFolders && yamlOutputType !== YamlOutputType.FILE_PER_RESOURCE) return [];
  const owners = new Map<string, ApiObject>();
  return objects.flatMap((object) => {
    const file = `${object.kind}.${object.name}`;
    const path = hasFolders ? `${Chart.of(object).node.path}/${file}` : file;
    const owner = owners.get(path);
    owners.set(path, object);
    if (!owner || ![owner, object].some(AgentObject.is)) return [];
    const advice = "give one another agentId, or choose another yamlOutputType";
    return `${owner.node.path} and ${object.node.path} would both be written to the file ${file}; ${advice}`;
  });
}
