apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-agent
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-agent
rules:
  - { apiGroups: [""], resources: [pods], verbs: [list, watch] }
  - { apiGroups: [""], resources: [nodes], verbs: [watch] }
  {{- if .Values.drain.enabled }}
  - { apiGroups: [""], resources: [nodes], verbs: [list, patch] }
  {{- end }}
  {{- if .Values.agent.readRayClusters }}
  - { apiGroups: [ray.io], resources: [rayclusters], verbs: [get] }
  {{- end }}
  {{- if .Values.agent.readResourceSlices }}
  - { apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list] }
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-agent
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-agent }
subjects:
  - { kind: ServiceAccount, name: {{ .Release.Name }}-agent, namespace: {{ .Release.Namespace | quote }} }
