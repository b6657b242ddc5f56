# promtool test rules tests/alerts.yaml
rule_files: [../charts/ostraca-operator/files/alerts.yaml]
tests:
  - name: a node near its limit of scrolls alerts, and one at 80% does not
    interval: 1m
    input_series:
      - series: 'ostraca_scroll_contexts_open{namespace="shop", search_cluster="logs", pod="logs-0"}'
        values: 450x20
      - series: 'ostraca_scroll_contexts_limit{namespace="shop", search_cluster="logs", pod="logs-0"}'
        values: 500x20
      - series: 'ostraca_scroll_contexts_open{namespace="shop", search_cluster="logs", pod="logs-1"}'
        values: 400x20
      - series: 'ostraca_scroll_contexts_limit{namespace="shop", search_cluster="logs", pod="logs-1"}'
        values: 500x20
    alert_rule_test:
      - {alertname: OstracaScrollContextsNearLimit, eval_time: 4m, exp_alerts: []}
      - alertname: OstracaScrollContextsNearLimit
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, search_cluster: logs, pod: logs-0}
            exp_annotations:
              summary: shop/logs-0 holds 90% of the scrolls that it may
              action: Find the client that leaves them open with GET /_cat/contexts, or raise search.max_open_scroll_context.

  - name: unassigned copies alert once for a cluster, and not during a restart
    interval: 1m
    input_series:
      - series: 'ostraca_cluster_shards{namespace="shop", search_cluster="logs", pod="logs-0", state="unassigned"}'
        values: 3x5 0x4 2x30
      - series: 'ostraca_cluster_shards{namespace="shop", search_cluster="logs", pod="logs-1", state="unassigned"}'
        values: 3x5 0x4 2x30
      - series: 'ostraca_cluster_shards{namespace="shop", search_cluster="logs", pod="logs-0", state="active"}'
        values: 9x40
    alert_rule_test:
      - {alertname: OstracaShardsUnassigned, eval_time: 20m, exp_alerts: []}
      - alertname: OstracaShardsUnassigned
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, search_cluster: logs}
            exp_annotations:
              summary: shop/logs has 2 unassigned shard copies
              action: GET /_cluster/allocation/explain says why.

  - name: red alerts, and yellow does not
    interval: 1m
    input_series:
      - series: 'ostraca_cluster_status{namespace="shop", search_cluster="logs", pod="logs-0", status="yellow"}'
        values: 1x9 0x10
      - series: 'ostraca_cluster_status{namespace="shop", search_cluster="logs", pod="logs-0", status="red"}'
        values: 0x9 1x10
    alert_rule_test:
      - {alertname: OstracaClusterRed, eval_time: 9m, exp_alerts: []}
      - alertname: OstracaClusterRed
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, search_cluster: logs}
            exp_annotations:
              summary: shop/logs has a shard without a primary
              action: GET /_cluster/allocation/explain says why.

  - name: a disk warns past the low watermark, and is critical at the flood stage
    interval: 1m
    input_series:
      - series: 'ostraca_disk_available_bytes{namespace="shop", search_cluster="logs", pod="logs-0"}'
        values: 9000x19 2048x19 100x10
      - series: 'ostraca_disk_watermark_bytes{namespace="shop", search_cluster="logs", pod="logs-0", watermark="low"}'
        values: 3000x50
      - series: 'ostraca_disk_watermark_bytes{namespace="shop", search_cluster="logs", pod="logs-0", watermark="flood_stage"}'
        values: 1000x50
    alert_rule_test:
      - {alertname: OstracaDiskFilling, eval_time: 30m, exp_alerts: []}
      - alertname: OstracaDiskFilling
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, search_cluster: logs, pod: logs-0}
            exp_annotations:
              summary: shop/logs-0 has 2kiB of disk left, and takes no new shards
              action: Delete indices, raise spec.storage.size, or add nodes.
      - {alertname: OstracaDiskFull, eval_time: 36m, exp_alerts: []}
      - alertname: OstracaDiskFull
        eval_time: 42m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, search_cluster: logs, pod: logs-0}
            exp_annotations:
              summary: shop/logs-0 has a full disk, so its shards refuse writes
              action: Delete indices, or raise spec.storage.size.

  - name: rejections of either kind alert if they last, and one burst does not
    interval: 1m
    input_series:
      - series: 'ostraca_bulk_requests_rejected_total{namespace="shop", search_cluster="logs", pod="logs-0"}'
        values: 0 0 50x27 50+1x19 69x40
      - series: 'ostraca_request_bodies_rejected_total{namespace="shop", search_cluster="logs", pod="logs-0"}'
        values: 0x69 0+1x20
    alert_rule_test:
      - {alertname: OstracaBulksRejected, eval_time: 13m, exp_alerts: []}
      - alertname: OstracaBulksRejected
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, search_cluster: logs}
            exp_annotations:
              summary: shop/logs keeps answering writes with 429
              action: Look for a full disk. If there is none, send fewer bulks at once, or add nodes.
      - {alertname: OstracaBulksRejected, eval_time: 65m, exp_alerts: []}
      - alertname: OstracaBulksRejected
        eval_time: 85m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, search_cluster: logs}
            exp_annotations:
              summary: shop/logs keeps answering writes with 429
              action: Look for a full disk. If there is none, send fewer bulks at once, or add nodes.

  - name: an operator that only stands by counts as none
    interval: 1m
    input_series:
      - series: 'ostraca_operator_leader{instance="a"}'
        values: 1x19 0x20
      - series: 'ostraca_operator_leader{instance="b"}'
        values: 0x40
    alert_rule_test:
      - {alertname: OstracaOperatorAbsent, eval_time: 19m, exp_alerts: []}
      - alertname: OstracaOperatorAbsent
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No Ostraca operator acts, so no lost shard copy is replaced
              action: See the operator's pod and its log.

  - name: passes that keep failing alert, and one failure does not
    interval: 1m
    input_series:
      - series: 'ostraca_operator_passes_failed_total{controller="clusters"}'
        values: 0+5x30
      - series: 'ostraca_operator_passes_failed_total{controller="declarations"}'
        values: 0 0 1x28
    alert_rule_test:
      - alertname: OstracaOperatorFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, controller: clusters}
            exp_annotations:
              summary: Passes of the operator's controller of clusters keep failing
              action: See kubectl get searchclusters -A -o wide, and the operator's log.

  - name: a backup alerts past its deadline, and no longer once one has succeeded
    interval: 1m
    input_series:
      - series: 'ostraca_operator_backup_deadline_timestamp_seconds{cluster_namespace="shop", search_cluster="logs"}'
        values: 600x20 87000x10
      - series: 'ostraca_operator_backup_deadline_timestamp_seconds{cluster_namespace="shop", search_cluster="orders"}'
        values: 87000x31
    alert_rule_test:
      - {alertname: OstracaBackupOverdue, eval_time: 14m, exp_alerts: []}
      - alertname: OstracaBackupOverdue
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, cluster_namespace: shop, search_cluster: logs}
            exp_annotations:
              summary: The backup of shop/logs is overdue
              action: The condition BackedUp of the SearchCluster says why.
      - {alertname: OstracaBackupOverdue, eval_time: 22m, exp_alerts: []}
