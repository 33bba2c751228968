// What serves an incident. Neither changes what is installed, so neither asks who owns it.
import type { AgentAddress, AgentStatus, ApplyOptions, Host, UnitLog } from "../api";
import { unitsOf } from "../ledger/ledger";
import { Monitor, readLogs } from "./health";
import { observeUnits } from "./observe";
import { withSite } from "./site";
import { latestOf, requireLedger, statusOf } from "./status";

/** The last lines of each of the sub-agent's executables. */
export function agentLogs(host: Host, address: AgentAddress, lines: number): Promise<UnitLog[]> {
  return withSite(host, address, async (site) => readLogs(site, latestOf(await requireLedger(site)), lines));
}

/** Starts the sub-agent's executables afresh, also those that have given up. The status says nothing of drift. */
export function restartAgent(
  host: Host,
  address: AgentAddress,
  { wait, healthTimeoutMs }: Pick<ApplyOptions, "wait" | "healthTimeoutMs">,
): Promise<AgentStatus> {
  return withSite(host, address, async (site) => {
    // Taking the lock makes its directory, which a mistyped id must not leave behind.
    await requireLedger(site);
    await site.lockAgent();
    const ledger = await requireLedger(site);
    const installed = latestOf(ledger);
    await site.control("restart", unitsOf([installed]));
    if (ledger.applied?.awaitingRestart.length && !ledger.pending) {
      await site.saveLedger({ ...ledger, applied: { ...ledger.applied, awaitingRestart: [] } });
    }
    const vitals =
      wait === false
        ? { units: await observeUnits(site, [installed]), health: undefined }
        : await (await Monitor.ofInstalled(site, installed)).require({ healthTimeoutMs });
    return statusOf(site, ledger, vitals, []);
  });
}
