import { apiextensions, core } from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { groupOf } from "../../../core/kubernetes/objects";
import type { Manifest } from "../../../core/kubernetes/plan";
import { type Marks, markParts } from "../inputs";

export type ObjectResource = pulumi.CustomResource &
  Pick<apiextensions.CustomResource, "apiVersion" | "kind" | "metadata">;
type ResourceClass = new (name: string, args: object, options: pulumi.CustomResourceOptions) => ObjectResource;

const API_VERSIONS = ["v1", "v2"].flatMap((major) =>
  ["alpha1", "alpha2", "alpha3", "beta1", "beta2", "beta3", "beta4", ""].map((stage) => major + stage),
);

export function registerObject(
  name: string,
  object: Manifest,
  marks: Marks,
  options: pulumi.CustomResourceOptions,
): ObjectResource {
  const additionalSecretOutputs = [...new Set(marks.secretPaths.map(([field]) => String(field)))];
  const allOptions = { ...options, additionalSecretOutputs, aliases: otherVersions(object) };
  return new (classOf(object))(name, markParts(object, marks) as object, allOptions);
}

/** A CustomResource has the same type token as a built-in kind's own class, but for the core group. */
function classOf({ apiVersion, kind }: Manifest): ResourceClass {
  const builtIn = apiVersion === "v1" && Object.hasOwn(core.v1, kind) && core.v1[kind as keyof typeof core.v1];
  return (builtIn || apiextensions.CustomResource) as ResourceClass;
}

/** The API version is part of a URN. Without these, a type that moved to the next one would lose its object. */
function otherVersions(object: Manifest): pulumi.Alias[] {
  const group = groupOf(object);
  if (!group) return [];
  return API_VERSIONS.map((version) => `${group}/${version}`)
    .filter((apiVersion) => apiVersion !== object.apiVersion)
    .map((apiVersion) => ({ type: `kubernetes:${apiVersion}:${object.kind}` }));
}
