{{- if .Values.serviceMonitor.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-agent
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "flopwatch.selector" . | nindent 4 }}
    app.kubernetes.io/component: agent
spec:
  clusterIP: None
  selector:
    {{- include "flopwatch.selector" . | nindent 4 }}
    app.kubernetes.io/component: agent
  ports:
    - { name: metrics, port: 9642, targetPort: metrics }
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name }}-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.serviceMonitor.labels }}
spec:
  selector:
    matchLabels:
      {{- include "flopwatch.selector" . | nindent 6 }}
      app.kubernetes.io/component: agent
  endpoints:
    - port: metrics
      interval: {{ .Values.agent.interval }}
      honorLabels: true
      {{- if .Values.agent.remoteWrite }}
      # The rest arrives by remote write.
      metricRelabelings:
        - { action: keep, sourceLabels: [__name__], regex: "(flopwatch_agent|process)_.*" }
      {{- end }}
{{- end }}
