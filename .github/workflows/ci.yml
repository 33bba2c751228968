name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The tests fetch Debian's programs and boot systemd in namespaces of their own, which takes root.
    container:
      image: node:20.20.2-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      # It builds the programs that no package has.
      - uses: actions/setup-go@v6
        with:
          go-version-file: scripts/tools/otelcol/go.mod
          cache-dependency-path: scripts/tools/*/go.sum
      - run: apt-get update && apt-get install --yes --no-install-recommends systemd
      - run: npm install --global npm@11.19.1
      - run: .ci/run
