// Create, read, update and delete: the methods that reach a host.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { HostError } from "../../core/errors/host-error";
import { mapValues } from "../../core/records";
import type { AgentStatus, ApplyFailure } from "../api";
import { hasMoved, hasNewInstance, needsApply } from "./changes";
import { driftOf, FAILED_CHANGE } from "./drift";
import { LeftChanged, withoutUndefined } from "./failure";
import { inTurn, leaveMachine, release, resume, standDown } from "./handover";
import { type KnownResource, noteWanted, predecessorOf } from "./heirs";
import { keysStillTrusted } from "./host-keys";
import { RemoteAgent } from "./remote-agent";
import { type AgentInputs, type AgentState, inputsOf } from "./state";
import { isVanished, unlessVanished, withAdvice } from "./vanished";

export async function create(inputs: AgentInputs): Promise<{ id: string; outs: AgentState }> {
  const id = randomUUID();
  if (inputs.skip) {
    noteWanted({ id, state: inputs, applied: false });
    return { id, outs: inputs };
  }
  const old = predecessorOf(inputs);
  return { id, outs: await (old ? replace(old, id, inputs) : install(new RemoteAgent(id, inputs))) };
}

/** On one machine the two would fight over ports and shared files. So the old one rests until the engine deletes it. */
async function replace(old: KnownResource, id: string, news: AgentInputs): Promise<AgentState> {
  const agent = new RemoteAgent(id, { ...news, learntKeys: keysStillTrusted(old.state, news) });
  // This refuses, before anything is stopped, a new root that is the old one by another path.
  await agent.inspect();
  // At another address this may still be the old machine, which only the old token can tell.
  const isElsewhere = hasMoved(old.state, news) || hasNewInstance(old.state, news);
  const { target, learntKeys } = isElsewhere ? { ...news, learntKeys: agent.learntKeys } : old.state;
  // The old credentials for Vault may have expired.
  const settings = { ...old.state.settings, vault: news.settings.vault ?? old.state.settings.vault };
  const predecessor = new RemoteAgent(old.id, { ...old.state, target, learntKeys, settings });
  const rests = await standDown(predecessor);
  try {
    return await install(agent);
  } catch (error) {
    if (!rests || error instanceof LeftChanged) throw error;
    throw withAdvice(error as Error, await resume(predecessor));
  }
}

/** With no id, the resource is gone, and the next update creates it. */
export async function read(id: string, state: AgentState) {
  // After a failed update the engine has the older inputs, and would encrypt ours only where those were secret.
  const found = (props: AgentState) =>
    withoutUndefined({ id, props, inputs: state.unfinished ? undefined : inputsOf(props) });
  if (state.skip) return found(state);
  const agent = new RemoteAgent(id, state);
  const status = await unlessVanished(agent, "its state is left as it was", () => agent.inspect());
  if (status === "vanished") return found(state);
  if (!status) return {};
  const { unfinished } = state;
  return found({ ...stateOf(agent, status), unfinished, drift: unfinished ? state.drift : driftOf(status, state) });
}

export async function update(id: string, olds: AgentState, news: AgentInputs): Promise<{ outs: AgentState }> {
  const untouched = { ...news, status: olds.status, drift: olds.drift, learntKeys: keysStillTrusted(olds, news) };
  const sameTarget = isDeepStrictEqual(olds.target, news.target);
  if (news.skip || (sameTarget && !needsApply(olds, news))) return { outs: withoutUndefined(untouched) };

  const agent = new RemoteAgent(id, { ...news, learntKeys: untouched.learntKeys });
  if (sameTarget) return { outs: await install(agent) };

  // Only the token in its ledger can tell a machine that we know from a new one.
  const status = await agent.inspect();
  // A new machine may have the token from a snapshot, and with it the files of that day.
  const isSettled = !needsApply(olds, news) && !hasNewInstance(olds, news);
  if (status) return { outs: isSettled ? stateOf(agent, status) : await install(agent) };
  const leftBehind = hasMoved(olds, news) && olds.status && (await stillInstalled(id, olds));
  const outs = await install(agent).catch((error: unknown) => {
    if (leftBehind && error instanceof LeftChanged) warnOfLeftover(leftBehind, new Error("the move did not finish"));
    throw error;
  });
  if (leftBehind) await leaveMachine(leftBehind).catch((error: Error) => warnOfLeftover(leftBehind, error));
  return { outs };
}

export async function remove(id: string, state: AgentState): Promise<void> {
  const agent = new RemoteAgent(id, state);
  if (state.status) await unlessVanished(agent, "it is forgotten, with whatever it holds", () => release(agent));
}

async function install(agent: RemoteAgent): Promise<AgentState> {
  try {
    const state = stateOf(agent, await inTurn(agent, () => agent.apply()));
    noteWanted({ id: agent.id, state, applied: true });
    return state;
  } catch (error) {
    if (error instanceof HostError && error.code === "shared-path-taken") withAdvice(error, AFTER_RENAME);
    if ((error as ApplyFailure).outcome !== "left-changed") throw error;
    const status = { healthy: false, digests: {}, units: {} };
    const { id, state, learntKeys } = agent;
    throw new LeftChanged(id, { ...state, status, learntKeys, drift: FAILED_CHANGE, unfinished: true }, error);
  }
}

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
    return (await agent.inspect()) && agent;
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
  const shown = (digest: string) => (state.redact?.some((secret) => secret.includes(digest)) ? "[secret]" : digest);
  const status = {
    healthy,
    digests: mapValues(packages, ({ digest }) => shown(digest)),
    units: Object.fromEntries(units.map(({ executableId, name }) => [executableId, name])),
  };
  return withoutUndefined({ ...state, status, learntKeys, drift: undefined, unfinished: undefined });
}
