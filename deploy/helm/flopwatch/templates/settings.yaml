apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
data:
  config.toml: |
    store = {{ print "prometheus+" .Values.prometheus.url | quote }}
    agent.interval = {{ .Values.agent.interval | quote }}
    agent.stacks = {{ .Values.agent.stacks }}
    drain.enabled = {{ .Values.drain.enabled }}
    drain.max_nodes = {{ .Values.drain.maxNodes }}
    kubernetes.all_pods = {{ .Values.agent.allPods }}
    kubernetes.job_label = {{ .Values.agent.jobLabel | quote }}
    prometheus.tenant = {{ .Values.prometheus.tenant | quote }}
    {{- with .Values.prometheus.writeUrl }}
    prometheus.write_url = {{ . | quote }}
    {{- end }}
    {{- if .Values.prometheus.tokenSecret }}
    prometheus.token_file = "/run/engine/token"
    {{- end }}
    {{- range $name, $value := .Values.prometheus.labels }}
    prometheus.labels.{{ $name }} = {{ $value | quote }}
    {{- end }}
    serve.hosts = {{ append .Values.server.hosts (printf "%s.%s.svc" .Release.Name .Release.Namespace) | toJson }}
    {{- .Values.settings | nindent 4 }}
