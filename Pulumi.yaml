name: agent-constructs-example
description: Runs the example agent on this machine, in a scratch root
runtime: nodejs
main: examples/host/index.ts
stackConfigDir: .demo
