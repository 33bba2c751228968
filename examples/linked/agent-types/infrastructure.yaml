protocol_version: "1.0"
namespace: example
name: com.example.infrastructure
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
    default: 9481
  config_agent:
    description: The agent's settings, which are `display_name` and `scan_seconds`.
    type: yaml
    required: true
  config_logging:
    description: A file for each source of logs.
    type: string_map
    required: false
    default: {}

deployment:
  packages:
    agent:
      download:
        oci:
          repository: example/infrastructure
          version: ${nr-var:version}

  filesystem:
    newrelic-infra.yaml:
      kind: file
      text: |
        ${nr-var:config_agent}
    logging.d:
      kind: dir_content_from_map
      source: ${nr-var:config_logging}

  # Integrations put their files here. Declaring the directories keeps them while there is none.
  shared_filesystem:
    infra-agent-ohi-configs:
      kind: dir
    infra-agent-ohi-binaries:
      kind: dir

  executables:
    - id: agent
      path: ${nr-var:node}
      args:
        - ${nr-sub:packages.agent.dir}/infrastructure.mjs
        - --config=${nr-sub:filesystem_agent_dir}/newrelic-infra.yaml
        - --logging=${nr-sub:filesystem_agent_dir}/logging.d
        - --port=${nr-var:port}
      env:
        NRIA_PLUGIN_DIR: ${nr-sub:shared_filesystem_dir}/infra-agent-ohi-configs
        NRIA_CUSTOM_PLUGIN_INSTALLATION_DIR: ${nr-sub:shared_filesystem_dir}/infra-agent-ohi-binaries
        NRIA_SAFE_BIN_DIR: ${nr-sub:shared_filesystem_dir}/infra-agent-ohi-binaries

  health:
    initial_delay: 60s
    checks:
      - kind: Process
      - kind: Http
        port: ${nr-var:port}
        path: /status
