apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "operator.name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "operator.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "operator.name" . }}
  labels:
    {{- include "operator.labels" . | nindent 4 }}
rules:
  - apiGroups: [ostraca.dev]
    resources: [searchclusters, searchindices]
    verbs: [get, list, watch]
  - apiGroups: [ostraca.dev]
    resources: [searchclusters/status, searchindices/status]
    verbs: [patch]
  # The operator never deletes a record, but can give the nodes only the rights that it has itself.
  - apiGroups: [ostraca.dev]
    resources: [staterecords]
    verbs: [get, list, watch, create, update, delete]
  # Some clusters let only those who may delete an object set its owner.
  - apiGroups: [""]
    resources: [services, serviceaccounts]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, delete]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  # It deletes a claim only if that has never had a volume.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch, patch, delete]
  # It reads those that a cluster names, and keeps three of its own. It cannot list them.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, update]
  # One for each cluster, which remembers what was declared.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, create, update]
  # A SearchIndex that goes along with its namespace or its definition never deletes its index.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
{{- range .Values.namespaces | uniq }}
---
{{ include "operator.binding" (list $ "ClusterRole" (include "operator.name" $) .) }}
{{- else }}
---
{{ include "operator.binding" (list $ "ClusterRole" (include "operator.name" $) "") }}
{{- end }}
---
# What lies in no namespace, all of which it only reads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "operator.name" . }}-surroundings
  labels:
    {{- include "operator.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [searchindices.ostraca.dev]
    verbs: [get]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list]
---
{{ include "operator.binding" (list . "ClusterRole" (printf "%s-surroundings" (include "operator.name" .)) "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "operator.name" . }}-election
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "operator.labels" . | nindent 4 }}
rules:
  # Other controllers in the namespace have leases too. A right to create cannot be limited by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "operator.name" . }}]
    verbs: [get, update]
---
{{ include "operator.binding" (list . "Role" (printf "%s-election" (include "operator.name" .)) .Release.Namespace) }}
