# Prometheus's blackbox exporter as plain objects. It needs no Flux.
protocol_version: "1.0"
namespace: example
name: com.example.blackbox_exporter
version: 1.0.0
platform: kubernetes

variables:
  image:
    repository:
      description: Image of the exporter, without its tag.
      type: string
      required: false
      default: prom/blackbox-exporter
    tag:
      description: Tag of the image.
      type: string
      required: false
      default: v0.27.0
  replicas:
    description: Number of pods.
    type: number
    required: false
    default: 1
  modules:
    description: The probes that the exporter offers, by name.
    type: yaml
    required: false
    default:
      http_2xx: { prober: http }
  resources:
    description: Requests and limits of the container.
    type: yaml
    required: false

deployment:
  health:
    checks:
      - kind: Deployment
        name: ${nr-sub:agent_id}
        namespace: ${nr-ac:namespace_agents}

  objects:
    config:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: ${nr-sub:agent_id}
        namespace: ${nr-ac:namespace_agents}
      data:
        blackbox.yaml: |
          modules:
            ${nr-var:modules | indent 2}

    deployment:
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: ${nr-sub:agent_id}
        namespace: ${nr-ac:namespace_agents}
      spec:
        replicas: ${nr-var:replicas}
        selector:
          matchLabels:
            app.kubernetes.io/instance: ${nr-sub:agent_id}
        template:
          metadata:
            labels:
              app.kubernetes.io/instance: ${nr-sub:agent_id}
          spec:
            automountServiceAccountToken: false
            securityContext: { runAsNonRoot: true, runAsUser: 65534 }
            containers:
              - name: exporter
                image: ${nr-var:image.repository}:${nr-var:image.tag}
                args: [--config.file=/etc/blackbox/blackbox.yaml]
                resources: ${nr-var:resources}
                ports:
                  - { name: http, containerPort: 9115 }
                readinessProbe:
                  httpGet: { path: /-/healthy, port: http }
                volumeMounts:
                  - { name: config, mountPath: /etc/blackbox, readOnly: true }
            volumes:
              - name: config
                configMap:
                  name: ${nr-sub:agent_id}

    service:
      apiVersion: v1
      kind: Service
      metadata:
        name: ${nr-sub:agent_id}
        namespace: ${nr-ac:namespace_agents}
      spec:
        selector:
          app.kubernetes.io/instance: ${nr-sub:agent_id}
        ports:
          - { name: http, port: 9115, targetPort: http }
