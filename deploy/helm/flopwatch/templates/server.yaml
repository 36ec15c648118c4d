{{- if .Values.server.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-server
  namespace: {{ .Release.Namespace | quote }}
spec:
  selector:
    matchLabels:
      {{- include "flopwatch.selector" . | nindent 6 }}
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        {{- include "flopwatch.selector" . | nindent 8 }}
        app.kubernetes.io/component: server
      annotations:
        {{- include "flopwatch.restartOnChange" . | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      containers:
        - name: server
          {{- include "flopwatch.image" . | nindent 10 }}
          args: [serve, "--listen=0.0.0.0:8642"]
          env:
            - { name: XDG_CACHE_HOME, value: /cache }
            {{- with .Values.server.tokenSecret }}
            - { name: FLOPWATCH_TOKEN, valueFrom: { secretKeyRef: { name: {{ . | quote }}, key: token } } }
            {{- end }}
          ports:
            - { name: http, containerPort: 8642 }
          readinessProbe:
            tcpSocket: { port: http }
          resources: {{ toJson .Values.server.resources }}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            {{- include "flopwatch.mounts" . | nindent 12 }}
            - { name: cache, mountPath: /cache }
      volumes:
        {{- include "flopwatch.volumes" . | nindent 8 }}
        - { name: cache, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
spec:
  selector:
    {{- include "flopwatch.selector" . | nindent 4 }}
    app.kubernetes.io/component: server
  ports:
    - { name: http, port: 8642, targetPort: http }
{{- end }}
