{{- if .Values.install.cluster }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bailey-webhook
  namespace: bailey-system
  labels: {{- include "bailey.labels" . | nindent 4 }}
---
{{ include "bailey.clusterRole" (list . "bailey-webhook") }}
rules:
  - apiGroups: ["", bailey.ci]
    resources: [namespaces, instances, pipelines]
    verbs: [get, list, watch]
  # Each controller's public key, the Secrets that it keeps from Jenkins's pods, and whether its queue is full.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [sealing-key, reserved-secrets, controller]
    verbs: [get]
  # To wake a controller that is asleep.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [hibernation]
    verbs: [list, watch, patch]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [bailey-webhook]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bailey-webhook
  labels: {{- include "bailey.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bailey-webhook}
subjects:
  - {kind: ServiceAccount, name: bailey-webhook, namespace: bailey-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bailey-webhook
  namespace: bailey-system
  labels: {{- include "bailey.labels" . | nindent 4 }}
rules:
  # The waker's addresses, which are the only ones that an operator may put behind a Service.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [bailey-webhook-tls]
    verbs: [get, list, watch{{ if not .Values.webhook.certManager.enabled }}, update{{ end }}]
  {{- if not .Values.webhook.certManager.enabled }}
  # RBAC cannot limit a create by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bailey-webhook
  namespace: bailey-system
  labels: {{- include "bailey.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: bailey-webhook}
subjects:
  - {kind: ServiceAccount, name: bailey-webhook, namespace: bailey-system}
{{- end }}
