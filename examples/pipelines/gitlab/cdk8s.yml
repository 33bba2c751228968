# For a cdk8s project whose dist/ is committed, and applied by the Flux Kustomization `agents`.
# Save it as .gitlab-ci.yml, and add a nightly pipeline schedule. CI/CD variables: KUBECONFIG, of type File.
default:
  image: node:24
  before_script:
    - npm ci

check:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - npx --no -- agent-constructs validate agent-types --strict
    - npx --no -- agent-constructs import agent-types --target cdk8s --check
    - npx --no -- tsc --noEmit
    - npx --no -- cdk8s synth --check-upgrade=false
    - git add --all dist && git diff --cached --exit-code dist

# The runner has to reach the cluster's API server.
drift:
  image: { name: "fluxcd/flux-cli:v2.8.8", entrypoint: [""] }
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  before_script: []
  script:
    - flux diff kustomization agents --path dist --progress-bar=false

health:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - npx --no -- agent-constructs status --kubernetes
