name: agent-constructs-linked
description: An infrastructure-style agent, and two integrations that it finds and runs
runtime: nodejs
stackConfigDir: ../../.demo
