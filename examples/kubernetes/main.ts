// Run from the project's root: npx tsx examples/kubernetes/main.ts. The manifests go to dist/.
import { fluxVariable } from "agent-constructs/cdk8s";
import { App, Chart } from "cdk8s";
import { BlackboxExporterKubernetes } from "./imports/blackbox-exporter-kubernetes";
import { OtelCollectorKubernetes } from "./imports/otel-collector-kubernetes";

const app = new App();
const chart = new Chart(app, "agents");

// Through Flux: a HelmRepository, a Secret of values and a HelmRelease.
new OtelCollectorKubernetes(chart, "otel", {
  createNamespaces: true,
  // Flux fills this in the cluster, so the key stays out of git.
  env: { OTLP_API_KEY: fluxVariable("OTLP_API_KEY") },
  values: {
    chart_version: "0.130.0",
    endpoint: "https://otlp.example.com",
    chart_values: {
      resources: { limits: { memory: "512Mi" } },
      // A null cancels one of the chart's defaults.
      config: { receivers: { zipkin: null }, service: { pipelines: { traces: { receivers: ["otlp"] } } } },
    },
  },
});

// Without Flux: a ConfigMap, a Deployment and a Service.
new BlackboxExporterKubernetes(chart, "blackbox", {
  createNamespaces: true,
  flux: false,
  rollOnChange: true,
  values: { replicas: 2, modules: { http_2xx: { prober: "http", timeout: "5s" } } },
});

app.synth();
