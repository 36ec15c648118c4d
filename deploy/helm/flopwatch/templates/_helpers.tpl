{{- define "flopwatch.selector" -}}
app.kubernetes.io/name: flopwatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "flopwatch.image" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "flopwatch.restartOnChange" -}}
flopwatch/settings: {{ include (print .Template.BasePath "/settings.yaml") . | sha256sum }}
{{- end }}

{{- define "flopwatch.mounts" -}}
- { name: settings, mountPath: /etc/flopwatch, readOnly: true }
{{- if .Values.prometheus.tokenSecret }}
- { name: engine-token, mountPath: /run/engine, readOnly: true }
{{- end }}
{{- end }}

{{- define "flopwatch.volumes" -}}
- { name: settings, configMap: { name: {{ .Release.Name | quote }} } }
{{- with .Values.prometheus.tokenSecret }}
- { name: engine-token, secret: { secretName: {{ . | quote }} } }
{{- end }}
{{- end }}

{{- /* The Prometheus Operator leaves the receiver off, and then nothing would ever be recorded. */}}
{{- define "flopwatch.checkReceiver" -}}
{{- $host := (urlParse .Values.prometheus.url).hostname | splitList "." }}
{{- if and .Values.agent.remoteWrite (not .Values.prometheus.writeUrl) (eq (first $host) "prometheus-operated") (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1/Prometheus") }}
{{- $namespace := rest $host | first | default .Release.Namespace }}
{{- range (lookup "monitoring.coreos.com/v1" "Prometheus" $namespace "").items }}
{{- if not (or .spec.enableRemoteWriteReceiver (contains "remote-write-receiver" (toJson .spec))) }}
{{- fail (printf "Prometheus %s/%s takes no remote write. Set its enableRemoteWriteReceiver, or agent.remoteWrite=false and serviceMonitor.enabled=true here." $namespace .metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
