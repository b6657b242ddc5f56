# Stays on the control plane, which is neither drained nor killed. e2e/run fills in ARGUMENTS.
apiVersion: v1
kind: Pod
metadata:
  name: client
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  nodeSelector: {node-role.kubernetes.io/control-plane: ""}
  tolerations: [{operator: Exists}]
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: client
      image: ostraca:dev
      command: [ostraca-e2e-client]
      args: [ARGUMENTS]
      env:
        - {name: PASSWORD, valueFrom: {secretKeyRef: {name: logs-admin, key: password}}}
        - {name: AUTHORITY, valueFrom: {secretKeyRef: {name: logs-admin, key: ca.crt}}}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
