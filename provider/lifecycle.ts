// Create, read, update and delete: the methods that reach a host.

import { isDeepStrictEqual } from "node:util";
import { ConnectionError } from "../core/errors/connection-error";
import { HostError } from "../core/errors/host-error";
import { fatal } from "../core/errors/problems";
import type { ValidationError } from "../core/errors/validation-error";
import { agentLayout } from "../core/host/paths";
import { mapValues } from "../core/records";
import type { AgentStatus, ApplyFailure } from "../host/results";
import type { ChangeOptions } from "../host/spec";
import { hasMoved, hasNewInstance, keysStillTrusted, knowsHost, needsApply } from "./changes";
import { secretsOf } from "./credentials";
import { hasAnotherKey, isVanished, unlessVanished, withAdvice } from "./dead-hosts";
import { ANOTHER_MACHINE, describeDrift, FAILED_CHANGE_STATE } from "./drift";
import { LeftChanged, withoutUndefined } from "./failure";
import { RemoteAgent } from "./remote-agent";
import type { KnownResource, Successor } from "./replacements";
import { type AgentInputs, type AgentState, HIDDEN_DIGEST } from "./state";

export type Controls = Pick<ChangeOptions, "signal" | "takesFrom">;

export function create(id: string, inputs: AgentInputs, old: KnownResource | undefined, controls: Controls) {
  return old ? replace(old, id, inputs, controls) : install(new RemoteAgent(id, inputs), controls);
}

/** On one machine the two would fight over ports and shared files. So the old one is stopped until the engine deletes it. */
async function replace(old: KnownResource, id: string, news: AgentInputs, controls: Controls): Promise<AgentState> {
  const agent = new RemoteAgent(
    id,
    { ...news, learntKeys: keysStillTrusted(old.state, news) },
    knowsHost(old.state, news),
  );
  // This refuses, before anything is stopped, a new root that is the old one by another path.
  await agent.refresh();
  // At another address this may still be the old machine, which only the old token can tell.
  const isElsewhere = hasMoved(old.state, news) || hasNewInstance(old.state, news);
  const { target, learntKeys } = isElsewhere ? { ...news, learntKeys: agent.learntKeys } : old.state;
  // The old credentials for Vault may have expired.
  const settings = { ...old.state.settings, vault: news.settings.vault ?? old.state.settings.vault };
  const predecessor = new RemoteAgent(old.id, { ...old.state, target, learntKeys, settings });
  let isStopped = true;
  try {
    isStopped = await predecessor.stop();
    return await install(agent, controls);
  } catch (error) {
    if (!isStopped || error instanceof LeftChanged) throw error;
    throw withAdvice(error as Error, await resume(predecessor));
  }
}

/** Brings back a sub-agent that was stopped for its replacement, and says how that went. */
async function resume(agent: RemoteAgent): Promise<string> {
  const subject = "The sub-agent that it was to replace";
  try {
    await agent.apply({ onlyIfOwned: true, soakMs: 0, rollback: true });
    return `${subject} is back as it was.`;
  } catch (error) {
    if (error instanceof HostError && error.code === "owned-elsewhere")
      return `${subject} has passed to another resource.`;
    return `${subject} has its data, but did not come back: ${(error as Error).message}`;
  }
}

/** Undefined if the resource is gone. */
export async function read(id: string, state: AgentState): Promise<AgentState | undefined> {
  try {
    return await refresh(new RemoteAgent(id, state));
  } catch (error) {
    // The program may have a new instanceId by now, which only the update can see.
    if (!hasAnotherKey(error) || state.target.instanceId === undefined) throw error;
    return { ...state, drift: { restart: false, ...state.drift, found: [ANOTHER_MACHINE] } };
  }
}

async function refresh(agent: RemoteAgent): Promise<AgentState | undefined> {
  const { state } = agent;
  const found = await unlessVanished(state, "its state is left as it was", () => agent.refresh());
  if (found === "vanished") return state;
  if (!found) return undefined;
  const { status, restarts, reloads } = found;
  const { unfinished } = state;
  const drift =
    status.drift.length > 0
      ? { found: describeDrift(status.drift, state), restart: restarts, reload: reloads || undefined }
      : undefined;
  return { ...stateOf(agent, status), unfinished, drift: unfinished ? state.drift : drift };
}

export async function update(id: string, olds: AgentState, news: AgentInputs, controls: Controls): Promise<AgentState> {
  const untouched = { ...news, status: olds.status, drift: olds.drift, learntKeys: keysStillTrusted(olds, news) };
  const sameTarget = isDeepStrictEqual(olds.target, news.target);
  if (news.skip || (sameTarget && !needsApply(olds, news))) return withoutUndefined(untouched);

  const agent = new RemoteAgent(id, { ...news, learntKeys: untouched.learntKeys }, knowsHost(olds, news));
  // With `wait: false` an apply does not look at health, unless a refresh has announced a restart.
  const apply = () => install(agent, { ...controls, restartUnhealthy: olds.drift?.restart || undefined });
  if (sameTarget) return apply();

  // Only the token in its ledger can tell a machine that we know from a new one.
  const found = await agent.refresh();
  // A new machine may have the token from a snapshot, and with it the files of that day.
  const isSettled = !needsApply(olds, news) && !hasNewInstance(olds, news);
  if (found) return isSettled ? stateOf(agent, found.status) : apply();
  const leftBehind = hasMoved(olds, news) && olds.status && (await stillInstalled(id, olds));
  const outs = await apply().catch((error: unknown) => {
    if (leftBehind && error instanceof LeftChanged) warnOfLeftover(leftBehind, new Error("the move did not finish"));
    throw error;
  });
  if (leftBehind) await leaveMachine(leftBehind).catch((error: Error) => warnOfLeftover(leftBehind, error));
  return outs;
}

export async function destroy(id: string, state: AgentState, successor: Successor | undefined): Promise<void> {
  // Only the options asked for this delete, so it does as an update would. The create that follows takes over.
  if (successor?.recreatedAt === "same-address") return;
  if (successor?.recreatedAt === "new-address") return leaveOldAddress(id, state);
  const agent = new RemoteAgent(id, state);
  await unlessVanished(state, "it is forgotten, with whatever it holds", () => release(agent, successor));
}

async function leaveOldAddress(id: string, state: AgentState): Promise<void> {
  const agent = await stillInstalled(id, state);
  if (agent) await leaveMachine(agent).catch((error: Error) => warnOfLeftover(agent, error));
}

/**
 * Removes the sub-agent, unless another resource of the program wants it. If that one cannot be given it, the delete
 * fails, so that the state still has a resource for the sub-agent.
 */
async function release(agent: RemoteAgent, successor: Successor | undefined): Promise<void> {
  const { resource } = successor ?? {};
  // The successor's way to the host is the newer one.
  const ownership = await (resource ? new RemoteAgent(agent.id, resource.state) : agent).ownership();
  if (ownership === "not-owned" && successor) return;
  if (resource) await new RemoteAgent(resource.id, resource.state).apply();
  else if (successor || ownership === "requested") throw stillWanted(agent.state);
  else await agent.remove();
}

function stillWanted({ plan }: AgentState): ValidationError {
  const message =
    `"${plan.agentId}" and its data were left on the host, since another resource of the program is to take over ` +
    "from this one, and has not done so. Fix that resource, or unset its skip, and run `pulumi up --refresh`. " +
    "To remove the sub-agent, take both out of the program.";
  return fatal("still-wanted", message);
}

/**
 * Clears a machine that the resource has moved away from, but for the agent's data. This happens in mid-update, when
 * a resource that is yet to be seen may want that machine, as when a list of hosts has shifted by one.
 */
async function leaveMachine(agent: RemoteAgent): Promise<void> {
  const { keptData } = await agent.uninstall();
  if (!keptData) return;
  const { platform, root, agentId } = agent.state.plan;
  const { own } = agentLayout(platform, root, agentId);
  agent.reporter.warn(`uninstalled from the old machine. Its data stays in ${own}, until \`remove --force\` there.`);
}

async function install(agent: RemoteAgent, controls: Partial<ChangeOptions>): Promise<AgentState> {
  try {
    return stateOf(agent, await agent.apply(controls));
  } catch (error) {
    // If the host cannot be told, there is still what `check` has noted.
    if (!(error instanceof ConnectionError) && !controls.signal?.aborted) await agent.requestHandOver().catch(() => {});
    const isTaken = error instanceof HostError && TAKEN_CODES.includes(error.code);
    const told = isTaken ? withAdvice(error, AFTER_RENAME) : error;
    if ((error as ApplyFailure).outcome !== "left-changed") throw told;
    const { id, state, learntKeys } = agent;
    throw new LeftChanged(id, { ...state, ...FAILED_CHANGE_STATE, learntKeys }, told);
  }
}

const TAKEN_CODES = ["shared-path-taken", "service-taken"];
const AFTER_RENAME =
  "If this resource is the other one under a new name, set agentId to the old id, which keeps the agent and its " +
  "data. To change the id too, change agentId in a later update.";

/**
 * The sub-agent at its old address, if it is still there. This is asked before anything is installed at the new one,
 * since afterwards one machine with two addresses would have the token at both.
 */
async function stillInstalled(id: string, olds: AgentState): Promise<RemoteAgent | undefined> {
  const { connection } = olds.target;
  // That machine is not booting, and most likely gone.
  const target = { connection: connection && { ...connection, dialErrorLimit: 1 } };
  const agent = new RemoteAgent(id, { ...olds, target });
  try {
    return (await agent.refresh()) && agent;
  } catch (error) {
    if (!isVanished(error)) warnOfLeftover(agent, error as Error);
    else agent.reporter.warn("the old machine does not answer. If it still exists, the sub-agent is still on it.");
    return undefined;
  }
}

function warnOfLeftover({ reporter }: RemoteAgent, error: Error): void {
  reporter.warn(`the sub-agent may still be on the old machine: ${error.message}`);
}

function stateOf({ state, learntKeys }: RemoteAgent, { healthy, packages, units }: AgentStatus): AgentState {
  // A version may be a digest, and it may have been given as a secret.
  const secrets = secretsOf(state);
  const shown = (digest: string) => (secrets.some((secret) => secret.includes(digest)) ? HIDDEN_DIGEST : digest);
  const status = {
    healthy,
    digests: mapValues(packages, ({ digest }) => shown(digest)),
    units: Object.fromEntries(units.map(({ executableId, name }) => [executableId, name])),
  };
  return withoutUndefined({ ...state, status, learntKeys, drift: undefined, unfinished: undefined });
}
