# A cluster with its settings and templates, and one index. See docs/declarations.md.
apiVersion: ostraca.dev/v1alpha1
kind: SearchCluster
metadata:
  name: logs
spec:
  nodes: 3
  settings:
    search.max_open_scroll_context: 2000
  lifecyclePolicies:
    month:
      policy:
        phases:
          hot: {actions: {rollover: {max_age: 1d}}}
          delete: {min_age: 30d, actions: {delete: {}}}
  ingestPipelines:
    levels:
      processors:
        - lowercase: {field: level, ignore_missing: true}
  componentTemplates:
    app-fields:
      template:
        mappings:
          properties:
            level: {type: keyword}
  indexTemplates:
    app:
      index_patterns: [app-*]
      data_stream: {}
      composed_of: [app-fields]
      template:
        settings: {index.lifecycle.name: month, index.default_pipeline: levels}
---
apiVersion: ostraca.dev/v1alpha1
kind: SearchIndex
metadata:
  name: books
spec:
  cluster: logs
  settings:
    number_of_shards: 1
  mappings:
    properties:
      title: {type: text}
      year: {type: short}
  aliases:
    library: {}
