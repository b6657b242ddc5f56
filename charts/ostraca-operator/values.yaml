# One image holds the operator and the node. A SearchCluster that names no image runs this one.
image:
  repository: ostraca
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

imagePullSecrets: []

# What the operator logs, such as "debug" or "info,kube=debug".
log: info

resources:
  requests:
    cpu: 20m
    memory: 64Mi

nodeSelector: {}
tolerations: []
