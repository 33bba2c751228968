protocol_version: "1.0"
namespace: example
name: com.example.disk_watch
version: 1.0.0
platform: host
operating_system: linux

variables:
  version:
    description: The version of the agent's package.
    type: string
    required: true
  node:
    description: The Node.js program on the host.
    type: string
    required: false
    default: node
  port:
    description: The port on which the agent serves its status, on the loopback address.
    type: number
    required: false
    default: 9480
  config:
    description: The agent's settings, which are `site` and `warn_percent`.
    type: yaml
    required: true
  disks:
    description: A file for each disk to watch, holding a path on that disk.
    type: string_map
    required: false
    default: {}

deployment:
  packages:
    agent:
      download:
        oci:
          repository: example/disk-watch
          version: ${nr-var:version}

  filesystem:
    config.yaml:
      kind: file
      text: |
        ${nr-var:config}
    disks.d:
      kind: dir_content_from_map
      source: ${nr-var:disks}

  executables:
    - id: agent
      path: ${nr-var:node}
      args:
        - ${nr-sub:packages.agent.dir}/disk-watch.mjs
        - --config=${nr-sub:filesystem_agent_dir}/config.yaml
        - --disks=${nr-sub:filesystem_agent_dir}/disks.d
        - --port=${nr-var:port}
      restart_policy:
        backoff_strategy:
          type: exponential
          backoff_delay: 1s

  enable_file_logging: true

  health:
    checks:
      - kind: Process
      - kind: Http
        port: ${nr-var:port}
        path: /status
