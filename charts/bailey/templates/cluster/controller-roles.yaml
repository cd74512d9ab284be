{{- if .Values.install.cluster }}
# What a controller may do in its own namespace.
{{ include "bailey.clusterRole" (list . "bailey-controller") }}
rules:
  - apiGroups: [bailey.ci]
    resources: [teams, executors, organizations]
    verbs: [get, list, watch]
  - apiGroups: [bailey.ci]
    resources: [pipelines, builds, accesstokens]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [bailey.ci]
    resources: [teams/status, organizations/status, pipelines/status, builds/status]
    verbs: [get, update, patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  # The operator notes there whether the instance has been suspended.
  - apiGroups: [""]
    resources: [services]
    resourceNames: [controller]
    verbs: [get]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, patch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [authorization.k8s.io]
    resources: [localsubjectaccessreviews]
    verbs: [create]
---
# What a controller may do in its build namespace.
{{ include "bailey.clusterRole" (list . "bailey-controller-builds") }}
rules:
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims]
    verbs: [get, list, watch, create, delete, deletecollection]
  # To claim a warm pod, and for `docker.image(...).inside`.
  - apiGroups: [""]
    resources: [pods, pods/ephemeralcontainers]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [list, watch]
---
# Operators cannot bind anything across the cluster, so the shared executors are open for all to read.
{{ include "bailey.clusterRole" (list . "bailey-cluster-executor-reader") }}
rules:
  - apiGroups: [bailey.ci]
    resources: [clusterexecutors]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bailey-cluster-executor-reader
  labels: {{- include "bailey.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bailey-cluster-executor-reader}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
