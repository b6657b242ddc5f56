{{- define "cluster.name" -}}
{{- .Values.name | default .Release.Name -}}
{{- end -}}

{{/* Takes a map. `--set` makes numbers and booleans of some values, and metadata holds only strings. */}}
{{- define "cluster.strings" -}}
{{- range $name, $value := . }}
{{ quote $name }}: {{ quote $value }}
{{- end }}
{{- end -}}
