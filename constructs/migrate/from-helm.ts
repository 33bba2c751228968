import { fatal } from "../../core/errors/problems";
import { field, NULL_NODE } from "../../core/yaml/nodes";
import { type Installation, type Report, readAgents } from "./installation";
import { fieldAt, readTreeFile, textAt, unwrapped } from "./trees";

const CHART = "agentControlDeployment.chartValues";

/** The chart's values behind the `nr-env` names of the published types, and what each is when it is not set. */
const ENV: readonly (readonly [name: string, key: string, fallback?: string])[] = [
  ["NR_LICENSE_KEY", "licenseKey"],
  ["NR_CLUSTER_NAME", "cluster"],
  ["NR_STAGING", "nrStaging", "false"],
  ["NR_LOW_DATA_MODE", "lowDataMode", "false"],
  ["NR_VERBOSE_LOG", "verboseLog", "false"],
];

const placesOf = (key: string) => [`${CHART}.${key}`, `${CHART}.global.${key}`, `global.${key}`];

export function readHelmInstallation(path: string, report: Report): Installation {
  const file = readTreeFile(path);
  const chart = fieldAt(file, CHART);
  if (!chart) {
    const message = `${path} has no ${CHART}; give the Helm values of Agent Control's chart, or its configuration folder`;
    throw fatal("invalid-installation", message);
  }
  const settings = field(chart, "config") ?? NULL_NODE;
  const valuesOf = (id: string) => unwrapped(fieldAt(chart, `agentsConfig.${id}`), `${path} (agentsConfig.${id})`);
  const agents = readAgents(field(settings, "agents"), valuesOf, report);
  const env = ENV.flatMap(([name, key, fallback]) => {
    const value =
      placesOf(key)
        .map((place) => textAt(file, place))
        .find(Boolean) ?? fallback;
    return value === undefined ? [] : [[name, value] as const];
  });

  const used = ["config", "subAgentsNamespace", ...agents.map(({ id }) => `agentsConfig.${id}`)];
  report.unusedSettings(file, [...used.map((key) => `${CHART}.${key}`), ...ENV.flatMap(([, key]) => placesOf(key))]);
  report.notes.push(
    "Neither the chart's own defaults nor what the fleet service pushed are in this file. " +
      "Compare the project with what the cluster runs.",
  );
  const agentsNamespace = textAt(chart, "subAgentsNamespace");
  return { platform: "kubernetes", agents, settings, typeFiles: [], env: new Map(env), agentsNamespace };
}
