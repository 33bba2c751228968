// What the user does next. It is printed, and kept as the project's README.
import type { Setting } from "./configuration";
import type { Report } from "./installation";
import type { Placement } from "./placement";
import { FLUX_SECRET } from "./store-secrets";

export interface Step {
  readonly what: string;
  readonly commands: readonly string[];
}

const step = (what: string, ...commands: string[]): Step => ({ what, commands });

/** Without these, Pulumi refuses to create an object that exists. A preview asks the cluster too, as a dry run. */
const ADOPTING = "PULUMI_K8S_UPSERT_EXISTING_OBJECTS=true PULUMI_K8S_ENABLE_PATCH_FORCE=true ";

const STOP = {
  linux: step(
    "Stop Agent Control for good. Leave its root as it is.",
    "sudo systemctl disable --now newrelic-agent-control",
  ),
  windows: step(
    "Stop Agent Control for good. Leave its root as it is.",
    "Stop-Service newrelic-agent-control",
    "Set-Service newrelic-agent-control -StartupType Disabled",
  ),
  kubernetes: step(
    "Stop Agent Control: suspend its HelmRelease, if Flux installed it, and scale its Deployment to 0. " +
      "Do not uninstall its chart yet, since Flux and the sub-agents may go with it.",
  ),
};

export function handOverSteps({ target, platform }: Placement, settings: readonly Setting[]): Step[] {
  const install = step("In the project, install this package from its git URL or tarball.", "npm install PACKAGE");
  const hasSecrets = settings.some((setting) => setting.reveal() !== undefined);
  const missing = settings.filter((setting) => setting.reveal() === undefined);
  const store = (where: string) =>
    hasSecrets ? [step(`Run the same migrate command again with --store-secrets, which ${where}.`)] : [];
  const set = (what: string, line: (setting: Setting) => string) =>
    missing.length > 0 ? [step(what, ...missing.map((setting) => `${line(setting)}  # ${setting.origin}`))] : [];

  if (target === "cdk8s") {
    const secret = `the Secret ${FLUX_SECRET.name} in ${FLUX_SECRET.namespace}`;
    const substitution = settings.length > 0 ? ` Name ${secret} in its postBuild.substituteFrom.` : "";
    return [
      install,
      ...store(`has kubectl create ${secret}`),
      ...set(`Add to ${secret} what the installation does not hold.`, ({ name }) => name),
      step("Write the manifests to dist/, and read them.", "npm run synth"),
      STOP.kubernetes,
      step(`Commit dist/, and point a Flux Kustomization at it, which adopts the objects in place.${substitution}`),
    ];
  }
  const prepare = [
    install,
    step("Make a stack.", "pulumi stack init"),
    ...store("moves the secrets into the stack's encrypted configuration"),
    ...set(
      "Set what the installation does not hold.",
      ({ key, isSecret }) => `pulumi config set${isSecret ? " --secret" : ""} ${key}`,
    ),
    step("Check the program. This changes nothing.", `${platform === "kubernetes" ? ADOPTING : ""}pulumi preview`),
    STOP[platform],
  ];
  if (platform === "kubernetes") {
    return [...prepare, step("Adopt the objects, taking their fields from Agent Control.", `${ADOPTING}pulumi up`)];
  }
  return [
    ...prepare,
    step(
      "Adopt the sub-agents, with their data. Run this on the host with an administrator's rights, or add a connection to index.ts.",
      "pulumi config set adopt true",
      "pulumi up",
      "pulumi config rm adopt",
    ),
  ];
}

/** Markdown that also reads well on a terminal. */
export function describeHandOver({ notCarriedOver, notes }: Report, steps: readonly Step[]): string {
  const section = (title: string, lines: readonly string[]) =>
    lines.length > 0 ? [`## ${title}`, lines.join("\n")] : [];
  const bullets = (lines: readonly string[]) => lines.map((line) => `- ${line}`);
  const numbered = steps.map(({ what, commands }, index) =>
    [
      `${index + 1}. ${what}`,
      ...(commands.length > 0 ? ["", ...commands.map((line) => `       ${line}`), ""] : []),
    ].join("\n"),
  );
  const parts = [
    ...section("Not carried over", bullets(notCarriedOver)),
    ...section("Notes", bullets(notes)),
    ...section("Hand-over", numbered),
  ];
  return parts.join("\n\n").trimEnd();
}
