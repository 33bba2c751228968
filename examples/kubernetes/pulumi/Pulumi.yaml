name: kubernetes-agents
description: An OpenTelemetry collector through Flux, and a blackbox exporter as plain objects
runtime: nodejs
main: index.ts
