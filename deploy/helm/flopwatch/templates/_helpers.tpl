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
