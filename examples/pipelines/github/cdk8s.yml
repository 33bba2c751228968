# For a cdk8s project whose dist/ is committed, and applied by the Flux Kustomization `agents`.
# Save it as .github/workflows/agents.yml.
name: agents

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24, cache: npm }
      - run: npm ci
      - run: npx --no -- agent-constructs validate agent-types --strict --format github
      - run: npx --no -- agent-constructs import agent-types --target cdk8s --check --format github
      - run: npx --no -- tsc --noEmit
      - run: npx --no -- cdk8s synth --check-upgrade=false
      - run: git add --all dist && git diff --cached --exit-code dist

  drift:
    if: github.event_name != 'pull_request'
    # The runner has to reach the cluster's API server.
    runs-on: ubuntu-latest
    env:
      KUBECONFIG: ${{ github.workspace }}/kubeconfig
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24, cache: npm }
      - uses: fluxcd/flux2/action@v2.8.8
      - run: npm ci
      - name: Write the kubeconfig
        run: umask 077 && printenv KUBECONFIG_TEXT > "$KUBECONFIG"
        env:
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG }}
      - run: flux diff kustomization agents --path dist --progress-bar=false
      - run: npx --no -- agent-constructs status --kubernetes
