// Usage: COUNT OUT_FOLDER
const { AgentType } = require("agent-constructs");
const { KubernetesAgent } = require("agent-constructs/cdk8s");
const { App, Chart } = require("cdk8s");

const [count, outdir] = process.argv.slice(2);
const type = AgentType.fromFile(`${__dirname}/../../examples/kubernetes/agent-types/otel-collector.yaml`);
const app = new App({ outdir });
const chart = new Chart(app, "agents");
for (let index = 0; index < count; index++) {
  new KubernetesAgent(chart, `otel-${index}`, {
    type,
    allowSecrets: true,
    env: { OTLP_API_KEY: "placeholder" },
    values: {
      chart_version: "0.130.0",
      endpoint: `https://otlp-${index}.example.com`,
      chart_values: { replicaCount: index, resources: { limits: { memory: "512Mi" } } },
    },
  });
}
app.synth();
