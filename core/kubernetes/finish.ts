import type { Definition } from "../definition/definition";
import type { PlanBuilder } from "../plan-builder";
import { mapValues } from "../records";
import type { PlanPath } from "../rendered";
import { checkObjects } from "./check-objects";
import { configurationOf } from "./configuration";
import { AGENT_ID_LABEL, AGENT_TYPE_ANNOTATION, CHECKS_ANNOTATION, MANAGED_BY } from "./labels";
import { isHelmRelease } from "./objects";
import type { KubernetesPlan } from "./plan";

/** Makes Flux 2.7 and later act on changed values at once, and not at the release's next interval. */
const WATCH_LABEL = { "reconcile.fluxcd.io/watch": "Enabled" };

/** Refuses what Kubernetes would, and adds what every object carries, whichever front applies it. */
export function finishObjects(plan: KubernetesPlan, definition: Definition, builder: PlanBuilder): KubernetesPlan {
  checkObjects(plan, definition, builder);

  const { checks } = plan.health;
  const labels = { [MANAGED_BY.label]: MANAGED_BY.value, [AGENT_ID_LABEL]: plan.agentId };
  // On every object, so that whichever of them is missing, the others still say what to check.
  const annotations = {
    [AGENT_TYPE_ANNOTATION]: plan.typeId,
    ...(checks.length > 0 && { [CHECKS_ANNOTATION]: JSON.stringify(checks) }),
  };
  const marksUnder = (...prefix: string[]) => {
    const isUnder = (path: PlanPath) => prefix.every((step, index) => path[index] === step);
    return { secret: builder.secretPaths.some(isUnder), unknown: builder.unknownPaths.some(isUnder) };
  };
  const [idMarks, checkMarks] = [marksUnder("agentId"), marksUnder("health", "checks")];
  const releases = Object.values(plan.objects).filter(isHelmRelease);
  const watched = releases.flatMap((release) => configurationOf(release, plan.objects));

  const objects = mapValues(plan.objects, (object, key) => {
    builder.mark(["objects", key, "metadata", "labels", AGENT_ID_LABEL], idMarks);
    builder.mark(["objects", key, "metadata", "annotations", CHECKS_ANNOTATION], checkMarks);
    const metadata = {
      ...object.metadata,
      labels: { ...(watched.includes(key) && WATCH_LABEL), ...object.metadata.labels, ...labels },
      annotations: { ...object.metadata.annotations, ...annotations },
    };
    return { ...object, metadata };
  });
  return { ...plan, objects };
}
