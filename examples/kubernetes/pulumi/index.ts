// Needs a cluster that runs Flux, and: pulumi config set --secret otlpApiKey KEY
import { Provider } from "@pulumi/kubernetes";
import { Config } from "@pulumi/pulumi";
import { BlackboxExporterKubernetes } from "./imports/blackbox-exporter-kubernetes";
import { OtelCollectorKubernetes } from "./imports/otel-collector-kubernetes";

const config = new Config();
// Without these two, Pulumi deletes a changed Secret or ConfigMap and creates it again.
const provider = new Provider("cluster", { enableSecretMutable: true, enableConfigMapMutable: true });

const collector = new OtelCollectorKubernetes(
  "otel",
  {
    createNamespaces: true,
    env: { OTLP_API_KEY: config.requireSecret("otlpApiKey") },
    values: {
      chart_version: "0.130.0",
      endpoint: config.get("endpoint") ?? "https://otlp.example.com",
      chart_values: { resources: { limits: { memory: "512Mi" } } },
    },
  },
  { provider },
);

const exporter = new BlackboxExporterKubernetes(
  "blackbox",
  { createNamespaces: true, flux: false, rollOnChange: true, values: { replicas: 2 } },
  { provider },
);

export const release = collector.objects.apply(({ release }) => release?.metadata.name);
export const exporterService = exporter.objects.apply(({ service }) => service?.metadata.name);
