import type { Definition } from "../definition/definition";
import type { PlanBuilder } from "../plan-builder";
import { mapValues } from "../records";
import type { KubernetesPlan } from "./plan";

/** Adds what every object carries, whichever front applies it. */
export function finishObjects(plan: KubernetesPlan, _definition: Definition, _builder: PlanBuilder): KubernetesPlan {
  const labels = { "app.kubernetes.io/managed-by": "agent-constructs", "agent-constructs/agent-id": plan.agentId };
  const annotations = { "agent-constructs/agent-type": plan.typeId };
  const objects = mapValues(plan.objects, (object) => ({
    ...object,
    metadata: {
      ...object.metadata,
      labels: { ...object.metadata.labels, ...labels },
      annotations: { ...object.metadata.annotations, ...annotations },
    },
  }));
  return { ...plan, objects };
}
