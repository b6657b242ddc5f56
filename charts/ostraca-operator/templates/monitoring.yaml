{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.podMonitors.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "operator.name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "operator.labelsWith" (list . $monitoring.podMonitors.labels) | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "operator.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ $monitoring.podMonitors.interval }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "operator.name" . }}-nodes
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "operator.labelsWith" (list . $monitoring.podMonitors.labels) | nindent 4 }}
spec:
  namespaceSelector:
    any: true
  selector:
    matchExpressions:
      - {key: ostraca.dev/cluster, operator: Exists}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ $monitoring.podMonitors.interval }}
      relabelings:
        # Not "cluster", which often names the Kubernetes cluster.
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_ostraca_dev_cluster], targetLabel: search_cluster}
{{- end }}
{{- if $monitoring.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "operator.name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "operator.labelsWith" (list . $monitoring.alerts.labels) | nindent 4 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "operator.name" . }}-dashboard
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "operator.labelsWith" (list . $monitoring.dashboard.labels) | nindent 4 }}
data:
  ostraca.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
