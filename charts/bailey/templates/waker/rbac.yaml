{{- if .Values.install.cluster }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bailey-waker
  namespace: bailey-system
  labels: {{- include "bailey.labels" . | nindent 4 }}
---
# The waker finds controllers and wakes them. It can read nothing of a team's.
{{ include "bailey.clusterRole" (list . "bailey-waker") }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [hibernation]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bailey-waker
  labels: {{- include "bailey.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bailey-waker}
subjects:
  - {kind: ServiceAccount, name: bailey-waker, namespace: bailey-system}
{{- end }}
