protocol_version: "1.0"
namespace: example
name: com.example.redis
version: 1.0.0
platform: host
operating_system: linux

variables:
  version:
    description: The version of the integration's package.
    type: string
    required: true
  port:
    description: The port of the Redis server, on the loopback address.
    type: number
    required: false
    default: 6379

# No executables: the infrastructure agent finds these two files, and runs the one as the other says.
deployment:
  packages:
    integration:
      download:
        oci:
          repository: example/nri-redis
          version: ${nr-var:version}

  shared_filesystem:
    infra-agent-ohi-configs:
      kind: dir
      entries:
        nri-redis.yaml:
          kind: file
          text: |
            integrations:
              - name: nri-redis
                env:
                  PORT: ${nr-var:port}
    infra-agent-ohi-binaries:
      kind: dir
      entries:
        nri-redis:
          kind: file
          copy_from_file: ${nr-sub:packages.integration.dir}/nri-redis
