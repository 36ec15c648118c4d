{{- include "flopwatch.checkReceiver" . }}
{{- $class := .Values.agent.runtimeClassName }}
{{- $annotations := .Values.agent.podAnnotations }}
{{- /* Without a cluster, as under helm template, lookup finds nothing. */}}
{{- if and (eq $class "nvidia") (lookup "v1" "Namespace" "" "kube-system") (not (lookup "node.k8s.io/v1" "RuntimeClass" "" $class)) }}
{{- $class = "" }}
{{- $annotations = merge (dict) $annotations (dict "nvidia.cdi.k8s.io/container.agent" "management.nvidia.com/gpu=all") }}
{{- end }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-agent
  namespace: {{ .Release.Namespace | quote }}
spec:
  selector:
    matchLabels:
      {{- include "flopwatch.selector" . | nindent 6 }}
      app.kubernetes.io/component: agent
  template:
    metadata:
      labels:
        {{- include "flopwatch.selector" . | nindent 8 }}
        app.kubernetes.io/component: agent
      annotations:
        {{- include "flopwatch.restartOnChange" . | nindent 8 }}
        {{- with $annotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name }}-agent
      # The driver and the cgroups name processes by the host's pids.
      hostPID: true
      {{- with $class }}
      runtimeClassName: {{ . }}
      {{- end }}
      nodeSelector: {{ toJson .Values.agent.nodeSelector }}
      tolerations: {{ toJson .Values.agent.tolerations }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      containers:
        - name: agent
          {{- include "flopwatch.image" . | nindent 10 }}
          args:
            - agent
            - --kubernetes
            - --node=$(NODE_NAME)
            - --host-root=/host
            - --state-dir=/var/lib/flopwatch/agent
            - --listen=0.0.0.0:9642
            {{- if not .Values.agent.remoteWrite }}
            - --scrape-only
            {{- end }}
            {{- with .Values.agent.dcgmExporter }}
            - --dcgm-exporter={{ . }}
            {{- end }}
          env:
            - { name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
            - { name: NODE_IP, valueFrom: { fieldRef: { fieldPath: status.hostIP } } }
            # It sees every GPU, and takes none.
            - { name: NVIDIA_VISIBLE_DEVICES, value: all }
            - { name: NVIDIA_MIG_MONITOR_DEVICES, value: all }
            - { name: NVIDIA_DRIVER_CAPABILITIES, value: utility }
          ports:
            - { name: metrics, containerPort: 9642 }
          readinessProbe:
            httpGet: { path: /metrics, port: metrics }
            periodSeconds: 30
          resources: {{ toJson .Values.agent.resources }}
          securityContext:
            # The kubelet's socket is root's. NVIDIA's runtime wants SYS_ADMIN before it shows MIG slices.
            runAsUser: 0
            privileged: {{ .Values.agent.privileged }}
            readOnlyRootFilesystem: true
            {{- if .Values.agent.stacks }}
            # Another user's /proc/PID/mem takes the last two.
            capabilities: { drop: [ALL], add: [SYS_ADMIN, SYSLOG, SYS_PTRACE, DAC_READ_SEARCH] }
            {{- else }}
            capabilities: { drop: [ALL], add: [SYS_ADMIN, SYSLOG] }
            {{- end }}
          volumeMounts:
            {{- include "flopwatch.mounts" . | nindent 12 }}
            - { name: state, mountPath: /var/lib/flopwatch/agent }
            - { name: proc, mountPath: /host/proc, readOnly: true }
            - { name: sys, mountPath: /host/sys, readOnly: true }
            - { name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true }
            - { name: kmsg, mountPath: /host/dev/kmsg, readOnly: true }
      volumes:
        {{- include "flopwatch.volumes" . | nindent 8 }}
        - { name: state, hostPath: { path: {{ .Values.agent.stateFolder | quote }}, type: DirectoryOrCreate } }
        - { name: proc, hostPath: { path: /proc } }
        - { name: sys, hostPath: { path: /sys } }
        - { name: pod-resources, hostPath: { path: "{{ .Values.agent.kubeletFolder }}/pod-resources" } }
        - { name: kmsg, hostPath: { path: /dev/kmsg } }
