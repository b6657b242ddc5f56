{{- $labels := dict "app.kubernetes.io/name" .Chart.Name "app.kubernetes.io/instance" .Release.Name -}}
{{- $_ := set $labels "app.kubernetes.io/managed-by" .Release.Service -}}
apiVersion: ostraca.dev/v1alpha1
kind: SearchCluster
metadata:
  name: {{ include "cluster.name" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "cluster.strings" (merge $labels .Values.labels) | trim | nindent 4 }}
  {{- with .Values.annotations }}
  annotations:
    {{- include "cluster.strings" . | trim | nindent 4 }}
  {{- end }}
spec:
  {{- toYaml .Values.spec | nindent 2 }}
