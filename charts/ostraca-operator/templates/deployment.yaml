apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "operator.name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "operator.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  # Operators of two versions would take turns at giving the nodes their own image.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "operator.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "operator.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "operator.name" . }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: operator
          image: {{ include "operator.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [ostraca-operator]
          env:
            - name: OSTRACA_NODE_IMAGE
              value: {{ include "operator.image" . | quote }}
            {{- with .Values.namespaces }}
            - name: OSTRACA_WATCH_NAMESPACES
              value: {{ join "," . | quote }}
            {{- end }}
            - name: RUST_LOG
              value: {{ .Values.log | quote }}
            - name: OSTRACA_LEASE
              value: {{ .Release.Namespace }}/{{ include "operator.name" . }}
            - name: OSTRACA_IDENTITY
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: OSTRACA_PROBE_LISTEN
              value: 0.0.0.0:9600
          ports:
            - {name: metrics, containerPort: 9600}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
