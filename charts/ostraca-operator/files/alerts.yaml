# A Prometheus rule file. A node's series need the labels namespace, search_cluster and pod.
groups:
  - name: ostraca
    rules:
      - alert: OstracaScrollContextsNearLimit
        expr: ostraca_scroll_contexts_open / ostraca_scroll_contexts_limit > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.pod }} holds {{ $value | humanizePercentage }} of the scrolls that it may"
          action: Find the client that leaves them open with GET /_cat/contexts, or raise search.max_open_scroll_context.

      - alert: OstracaShardsUnassigned
        expr: max by (namespace, search_cluster) (ostraca_cluster_shards{state="unassigned"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.search_cluster }} has {{ $value }} unassigned shard copies"
          action: GET /_cluster/allocation/explain says why.

      - alert: OstracaClusterRed
        expr: max by (namespace, search_cluster) (ostraca_cluster_status{status="red"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.search_cluster }} has a shard without a primary"
          action: GET /_cluster/allocation/explain says why.

      - alert: OstracaDiskFilling
        expr: ostraca_disk_available_bytes < ignoring (watermark) ostraca_disk_watermark_bytes{watermark="low"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.pod }} has {{ $value | humanize1024 }}B of disk left, and takes no new shards"
          action: Delete indices, raise spec.storage.size, or add nodes.

      - alert: OstracaDiskFull
        expr: ostraca_disk_available_bytes <= ignoring (watermark) ostraca_disk_watermark_bytes{watermark="flood_stage"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.pod }} has a full disk, so its shards refuse writes"
          action: Delete indices, or raise spec.storage.size.

      - alert: OstracaBulksRejected
        expr: >-
          sum by (namespace, search_cluster)
          (rate(ostraca_bulk_requests_rejected_total[5m]) + rate(ostraca_request_bodies_rejected_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.search_cluster }} keeps answering writes with 429"
          action: Look for a full disk. If there is none, send fewer bulks at once, or add nodes.

      - alert: OstracaBackupOverdue
        expr: time() - max by (cluster_namespace, search_cluster) (ostraca_operator_backup_deadline_timestamp_seconds) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The backup of {{ $labels.cluster_namespace }}/{{ $labels.search_cluster }} is overdue"
          action: The condition BackedUp of the SearchCluster says why.

      - alert: OstracaOperatorAbsent
        expr: absent(ostraca_operator_leader == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No Ostraca operator acts, so no lost shard copy is replaced
          action: See the operator's pod and its log.

      - alert: OstracaOperatorFailing
        expr: sum by (controller) (rate(ostraca_operator_passes_failed_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Passes of the operator's controller of {{ $labels.controller }} keep failing"
          action: See kubectl get searchclusters -A -o wide, and the operator's log.
