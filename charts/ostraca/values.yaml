# The name of the SearchCluster, and so of its Service and pods. By default, that of the release.
name: ""

labels: {}
annotations: {}

# The SearchCluster's spec, passed on as it is. `kubectl explain searchcluster.spec` describes every field.
spec:
  nodes: 3
