import type { ApplyOptions, ApplyOutcome, ApplyResult, DesiredAgent, Host } from "../api";
import type { Installation, Ledger } from "../ledger/ledger";
import { previewOf } from "./actions";
import { carryOut, retirePackages } from "./carry-out";
import { runVerify } from "./commands";
import { Monitor, type Vitals } from "./health";
import { fillPlan } from "./holes";
import { observeUnits } from "./observe";
import { fetchingOnce } from "./packages";
import { preflight } from "./preflight";
import { reworded, withSite } from "./site";
import { statusOf } from "./status";
import { type Job, type Survey, survey } from "./survey";
import { Transaction } from "./transaction";

/** Creates or updates a sub-agent, as one transaction. Whatever it throws is an `ApplyFailure`. */
export async function applyAgent(host: Host, desired: DesiredAgent, options: ApplyOptions): Promise<ApplyResult> {
  try {
    return await withSite(host, desired.plan, async (site) => {
      const [ledger, filled] = await Promise.all([site.readLedger(), fillPlan(site, desired)]);
      return apply(
        { site, desired: { ...desired, packages: fetchingOnce(desired.packages) }, filled, options },
        ledger,
      );
    });
  } catch (error) {
    throw failure(error, (error as { outcome?: ApplyOutcome }).outcome ?? "unchanged");
  }
}

async function apply(job: Job, ledger: Ledger | undefined): Promise<ApplyResult> {
  const { site, filled } = job;
  // Most applies change nothing. So the first look takes no lock, and health is asked in the same round trip.
  let glance: Promise<Vitals | undefined> | undefined;
  const first = await survey(job, ledger, (units) => {
    if (!ledger?.applied || !waits(job)) return;
    glance = new Monitor(site, ledger.applied, filled.plan.health).check(units).catch(() => undefined);
  });
  if (
    ledger?.applied &&
    first.ledger === ledger &&
    !first.rewritesLedger &&
    !first.observed.paths.has(site.places.work)
  ) {
    const seen = await glance;
    const vitals = !waits(job)
      ? { units: first.observed.units, health: undefined }
      : seen?.health?.healthy
        ? seen
        : await judge(job, ledger.applied, 0);
    return resultOf(job, first, ledger, vitals);
  }

  await preflight(job, first);
  await Promise.all(first.steps.packages.map(({ wanted }) => first.packages.fetch(wanted)));
  const madeForLock = site.places.ancestors(site.places.states).filter((path) => !first.observed.paths.has(path));
  await site.lockAgent();
  return applyLocked(job, await site.readLedger(), madeForLock);
}

async function applyLocked(job: Job, ledger: Ledger | undefined, madeForLock: readonly string[]): Promise<ApplyResult> {
  const { site, desired, options } = job;
  const transaction = new Transaction(site, ledger, madeForLock);
  try {
    const surveyed = await survey(job, ledger);
    const { steps, owner } = surveyed;
    let installed = surveyed.wanted.installation;
    if (steps.any) {
      await transaction.begin(installed, owner, surveyed.observed);
      installed = await carryOut(job, surveyed, transaction);
    }
    const vitals = await judge(job, installed, steps.any ? options.soakMs : 0);
    if (desired.verify && waits(job)) await runVerify(site, desired.verify);
    await retirePackages(surveyed, transaction);
    const obsolete = steps.paths.filter(({ action }) => action === "prune").map(({ path }) => path);
    return await resultOf(job, surveyed, await transaction.commit(installed, owner, obsolete), vitals);
  } catch (error) {
    throw await recover(job, ledger, transaction, error);
  }
}

function waits({ options }: Job): boolean {
  return options.wait !== false && options.start !== false;
}

async function judge(job: Job, installed: Installation, soakMs: number | undefined): Promise<Vitals> {
  const { site, filled, options } = job;
  if (!waits(job)) return { units: await observeUnits(site, [installed]), health: undefined };
  return new Monitor(site, installed, filled.plan.health).require({ healthTimeoutMs: options.healthTimeoutMs, soakMs });
}

async function resultOf({ site }: Job, surveyed: Survey, ledger: Ledger, vitals: Vitals): Promise<ApplyResult> {
  const status = await statusOf(site, ledger, vitals, []);
  for (const { name } of status.units.filter(({ overridden }) => overridden)) {
    site.host.reporter.warn(`${name} is overridden on the host, by a drop-in or a mask, which was left as it is`);
  }
  return { ...previewOf(site.places, surveyed), status };
}

/** Cleans up after a failure, and gives the error to throw. */
async function recover(
  job: Job,
  before: Ledger | undefined,
  transaction: Transaction,
  error: unknown,
): Promise<unknown> {
  const { site, options } = job;
  if (transaction.stage === "committed") return failure(error, "left-changed", "The change itself was completed.");
  if (transaction.stage === "idle") {
    // If even this fails, the next apply or remove deletes what is left.
    await transaction.abandon().catch(() => {});
    return failure(error, "unchanged");
  }
  const converges = "The next apply or remove carries on from there.";
  try {
    if (options.rollback === false) {
      await transaction.leave();
      return failure(error, "left-changed", `The change was left in place. ${converges}`);
    }
    site.host.reporter.progress("rolling back");
    const restarted = await transaction.rollBack();
    if (!before?.applied) return failure(error, "rolled-back", "Rolled back: the sub-agent is not installed.");
    const how = restarted.length > 0 && waits(job) ? await oldAgentsHealth(job, before.applied) : "";
    return failure(error, "rolled-back", `Rolled back to the last good state${how}.`);
  } catch (second) {
    const why = second === error ? "" : `: ${(second as Error).message}`;
    return failure(error, "left-changed", `The change could not be undone${why}\n${converges}`);
  }
}

async function oldAgentsHealth({ site, options }: Job, applied: Installation): Promise<string> {
  try {
    await (await Monitor.ofInstalled(site, applied)).require({ healthTimeoutMs: options.healthTimeoutMs });
    return ", which is healthy again";
  } catch {
    return ", but that is not healthy either";
  }
}

function failure(thrown: unknown, outcome: ApplyOutcome, note?: string): Error {
  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  return Object.assign(reworded(error, note ? `${error.message}\n${note}` : error.message), { outcome });
}
