{{- define "operator.name" -}}
{{- printf "%s-operator" (trimSuffix "-operator" .Release.Name) -}}
{{- end -}}

{{- define "operator.image" -}}
{{- printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) -}}
{{- end -}}

{{- define "operator.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "operator.labels" -}}
{{ include "operator.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Takes a list of the context and further labels. */}}
{{- define "operator.labelsWith" -}}
{{ include "operator.labels" (first .) }}
{{- range $name, $value := last . }}
{{ $name }}: {{ $value | quote }}
{{- end }}
{{- end -}}

{{/* Takes a list of the context, a role's kind and name, and the namespace in which it holds, or "" for all. */}}
{{- define "operator.binding" -}}
{{- $top := first . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if last . }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ index . 2 }}
  {{- with last . }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "operator.labels" $top | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ index . 1 }}
  name: {{ index . 2 }}
subjects:
  - kind: ServiceAccount
    name: {{ include "operator.name" $top }}
    namespace: {{ $top.Release.Namespace }}
{{- end -}}
