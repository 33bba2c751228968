// Waits in the program for the kinds that Pulumi cannot judge. Its `waitFor` annotation takes a Ready that comes too
// early, cannot stop at a failure, and looks only when the object changes.
import * as pulumi from "@pulumi/pulumi";
import { type Application, applicationReadiness } from "../../../cluster/argocd-applications";
import { type HelmRelease, releaseReadiness } from "../../../cluster/flux-releases";
import type { ClusterReader, LiveObject } from "../../../cluster/objects";
import { awaitReadiness, type Readiness } from "../../../cluster/readiness";
import { formatDuration } from "../../../core/durations";
import { ClusterError } from "../../../core/errors/cluster-error";
import { groupOf } from "../../../core/kubernetes/objects";
import type { Manifest } from "../../../core/kubernetes/plan";
import { own } from "../../../core/records";
import { maskSecrets } from "../../../secrets/mask";
import { stripMarkers, unwrap } from "../inputs";
import type { ClusterState } from "./cluster-state";
import { timeoutOf, type WaitArgs } from "./waiting";

type Judge = (object: LiveObject, cluster: ClusterReader) => Readiness | Promise<Readiness>;

/** By `KIND.GROUP`. */
const JUDGES: Readonly<Record<string, Judge>> = {
  "HelmRelease.helm.toolkit.fluxcd.io": (object, cluster) => releaseReadiness(object as HelmRelease, cluster),
  "Application.argoproj.io": (object) => applicationReadiness(object as Application),
};

export function judgeOf(object: Manifest): Judge | undefined {
  return own(JUDGES, `${object.kind}.${groupOf(object)}`);
}

export interface ReadinessContext extends WaitArgs {
  readonly name: string;
  readonly cluster: ClusterState;
  /** To be masked: a controller's message may quote values. */
  readonly secrets: readonly string[];
}

/** An object that the provider has made, and how to tell of it. */
interface Subject {
  readonly look: () => Promise<Readiness>;
  /** A line that names the sub-agent and the object. */
  readonly describe: (text: string) => string;
  readonly resource: pulumi.Resource;
}

/** Returns when the object is ready, and throws if it will not be. A preview, and `wait: false`, only warn. */
export async function checkReadiness(
  object: Manifest,
  resource: pulumi.CustomResource & { readonly metadata: pulumi.Output<unknown> },
  context: ReadinessContext,
): Promise<void> {
  const judge = judgeOf(object);
  if (!judge) return;
  const cluster = await context.cluster.locate();
  if (cluster.kind !== "live") return;
  const { data } = stripMarkers(await unwrap([resource.id, resource.metadata]));
  const [id, metadata] = data as [unknown, unknown];
  const stored = { ...object, metadata: metadata ?? {} } as LiveObject;
  // The provider has not made it: the engine left the resource out, or this is a preview, whose dry run gives a uid too.
  if (!id || !stored.metadata.uid) return;

  const title = `${context.name}: ${object.kind} ${stored.metadata.namespace}/${stored.metadata.name}`;
  const subject: Subject = {
    look: async () => lookAt(stored, judge, await cluster.open()),
    describe: (text) => maskSecrets(`${title}: ${text}`, context.secrets),
    resource,
  };
  const timeoutMs = pulumi.runtime.isDryRun() ? undefined : timeoutOf(stored, context);
  if (timeoutMs === undefined) return warnIfAiling(subject);
  if (cluster.mayBeUnreachable && !(await tryLook(subject))) return;
  return waitFor(subject, timeoutMs);
}

async function lookAt(stored: LiveObject, judge: Judge, cluster: ClusterReader): Promise<Readiness> {
  const live = await cluster.get(stored, stored.metadata.namespace, stored.metadata.name);
  if (live && live.metadata.uid === stored.metadata.uid) return judge(live, cluster);
  const found = live ? "another object of that name" : "no such object";
  return { state: "missing", message: `${cluster.server} has ${found}; "pulumi up --refresh" fixes that` };
}

/** Undefined if the cluster cannot be read. */
async function tryLook({ look }: Subject): Promise<Readiness | undefined> {
  try {
    return await look();
  } catch (error) {
    if (error instanceof ClusterError) return undefined;
    throw error;
  }
}

async function warnIfAiling(subject: Subject): Promise<void> {
  const readiness = await tryLook(subject);
  if (!readiness || readiness.state === "ready" || readiness.state === "working") return;
  await pulumi.log.warn(subject.describe(readiness.message), subject.resource);
}

async function waitFor({ look, describe, resource }: Subject, timeoutMs: number): Promise<void> {
  let hasWaited = false;
  const showProgress = ({ message }: Readiness) => {
    hasWaited = true;
    pulumi.log.info(describe(`waiting; ${message}`), resource, undefined, true);
  };
  const { state, message } = await awaitReadiness(look, timeoutMs, showProgress).catch((error) => {
    if (!(error instanceof ClusterError)) throw error;
    throw new ClusterError(error.code, describe(`cannot be waited for: ${error.message}`));
  });

  if (state === "ready") return;
  // An object that was gone from the start is drift, which Pulumi leaves to a refresh for every kind.
  if (state === "suspended" || (state === "missing" && !hasWaited)) return pulumi.log.warn(describe(message), resource);
  if (state === "failed" || state === "missing") throw new ClusterError("object-failed", describe(message));
  throw new ClusterError("object-not-ready", describe(`timed out after ${formatDuration(timeoutMs)}; ${message}`));
}
