# Three nodes, each on a host of its own. `kubectl explain searchcluster.spec` describes the other fields.
apiVersion: ostraca.dev/v1alpha1
kind: SearchCluster
metadata:
  name: logs
spec:
  nodes: 3
  storage:
    size: 10Gi
