// The host engine in one process, without Pulumi. Usage: apply|status JOB_FILE. It prints JSON.
const { readFileSync } = require("node:fs");
const { AgentType } = require("agent-constructs");
const { apply, status } = require("agent-constructs/host");

const [action, jobFile] = process.argv.slice(2);
const { typeFile, agents, root, registry, connection } = JSON.parse(readFileSync(jobFile, "utf8"));
const common = { type: AgentType.fromFile(typeFile), root, registry, connection, supervisor: "systemd-user" };
const subAgents = agents.map(({ id: agentId, values }) => ({ ...common, agentId, values }));

const working = action === "apply" ? apply(subAgents, { wait: false }) : status(subAgents);
working.then((results) => console.log(JSON.stringify({ results, usage: process.cpuUsage() })));
