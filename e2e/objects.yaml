# What e2e/run needs besides the chart and the examples.
#
# The API server counts the requests of each flow schema, so this one counts the operator's writes. It leaves out the
# renewals of the operator's lease.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: operator-writes
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: workload-low}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {namespace: default, name: ostraca-operator}
      resourceRules:
        - verbs: [create, update, patch, delete]
          apiGroups: ["", apps, policy, rbac.authorization.k8s.io, events.k8s.io, ostraca.dev]
          resources: ["*"]
          namespaces: ["*"]
          clusterScope: true
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: word-lists
data:
  synonyms.txt: pot, jar
---
apiVersion: v1
kind: Secret
metadata:
  name: reader
stringData:
  password: correct horse
  roles: reader
  roles.yml: "reader: {indices: [{names: [packages], privileges: [read]}]}"
