import type { Diagnostic } from "../../../core/errors/diagnostic";
import { isSecret } from "../../../core/kubernetes/objects";
import type { KubernetesPlan } from "../../../core/kubernetes/plan";
import type { PlanPath, Rendered } from "../../../core/rendered";
import type { Marks } from "../inputs";

/** The secret and the unknown parts of one object, by paths from the object. */
export function marksOf({ secretPaths, unknownPaths }: Marks, key: string): Marks {
  const within = (paths: readonly PlanPath[]) =>
    paths.filter((path) => path[0] === "objects" && path[1] === key).map((path) => path.slice(2));
  return { secretPaths: within(secretPaths), unknownPaths: within(unknownPaths) };
}

export function hasUnknownAddress({ unknownPaths }: Marks): boolean {
  return unknownPaths.some(
    ([field, part = "name"]) => field === "metadata" && ["name", "namespace"].includes(`${part}`),
  );
}

/** The state encrypts such a secret, but the cluster shows it to all who may read the object. */
export function exposureWarnings(rendered: Rendered<KubernetesPlan>, construct: string): Diagnostic[] {
  return Object.entries(rendered.plan.objects).flatMap(([key, object]) => {
    const exposed = marksOf(rendered, key).secretPaths.filter(([field]) => !isSecret(object) || field === "metadata");
    if (exposed.length === 0) return [];
    const places = exposed.map((path) => path.join(".")).join(", ");
    const message = `a secret lands in the ${object.kind} "${key}", at ${places}, where all who may read that object see it`;
    return [{ severity: "warning", code: "secret-outside-secret", construct, message }];
  });
}
