# One image holds the operator and the node. A SearchCluster that names no image runs this one.
image:
  repository: ostraca
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

imagePullSecrets: []

# The only namespaces in which the operator has rights, and runs clusters. They must exist. Empty means all.
namespaces: []

# One acts, and any other stands by.
replicas: 1

# What the operator logs, such as "debug" or "info,kube=debug".
log: info

resources:
  requests:
    cpu: 20m
    memory: 64Mi

nodeSelector: {}
tolerations: []

# See docs/monitoring.md. Each part's labels are for a Prometheus or a Grafana that selects objects by them.
monitoring:
  # These two need the Prometheus operator's CRDs.
  podMonitors:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap, for Grafana's sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"
