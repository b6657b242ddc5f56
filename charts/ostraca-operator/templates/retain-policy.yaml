# The operator deletes an index whose SearchIndex it last saw with deletionPolicy: Delete. So a change to Retain must
# reach it before the resource goes. Like the definitions, this outlasts the chart.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: retain.searchindices.ostraca.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [ostraca.dev], apiVersions: ["*"], resources: [searchindices], operations: [DELETE]}
  validations:
    # A namespace that is being deleted is never held up: the operator deletes nothing in one.
    - expression: >-
        oldObject.spec.deletionPolicy == 'Delete' || !has(oldObject.status) ||
        oldObject.status.deletionPolicy != 'Delete' || namespaceObject.status.phase == 'Terminating'
      message: >-
        the operator has yet to see that deletionPolicy is Retain, and would delete the index;
        try again once status.deletionPolicy is Retain too
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: retain.searchindices.ostraca.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: retain.searchindices.ostraca.dev
  validationActions: [Deny]
