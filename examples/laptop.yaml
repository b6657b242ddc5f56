# Two nodes that may share a host, as on a one-node kind. Replicas then outlive a pod, but not the host.
apiVersion: ostraca.dev/v1alpha1
kind: SearchCluster
metadata:
  name: logs
spec:
  nodes: 2
  antiAffinity: Preferred
  storage:
    size: 1Gi
