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
