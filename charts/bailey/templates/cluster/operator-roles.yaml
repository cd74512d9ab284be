{{- if .Values.install.cluster }}
# What every operator may do across the cluster. It sees no Secret, ConfigMap or pod.
{{ include "bailey.clusterRole" (list . "bailey-operator") }}
rules:
  - apiGroups: [bailey.ci]
    resources: [instances]
    verbs: [get, list, watch, patch]
  - apiGroups: [bailey.ci]
    resources: [instances/status]
    verbs: [patch]
  - apiGroups: [bailey.ci]
    resources: [teams]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces, serviceaccounts, services, persistentvolumeclaims, resourcequotas, limitranges]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies, ingresses]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [list, watch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [list, watch]
  # The API server's addresses, which a network policy has to spell out, and the ways to the waker.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  # Which controllers are asleep.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [hibernation]
    verbs: [list, watch]
---
# Lets an operator make a namespace and let itself in. The webhook confines both to its own namespaces.
{{ include "bailey.clusterRole" (list . "bailey-operator-provisioner") }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [bailey-operator-namespace]
    verbs: [bind]
---
# What an operator may do in each namespace of its instances, and to that namespace itself.
{{ include "bailey.clusterRole" (list . "bailey-operator-namespace") }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, patch, delete]
  - apiGroups: [""]
    resources: [serviceaccounts, services, persistentvolumeclaims, resourcequotas, limitranges]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, deletecollection]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  # Whether builds are running.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [controller]
    verbs: [get]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [create, patch, delete]
  # The webhook lets these lead only to the waker.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    resourceNames: [waker-ipv4, waker-ipv6]
    verbs: [create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies, ingresses]
    verbs: [create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames:
      - bailey-operator-namespace
      - bailey-controller
      - bailey-controller-builds
      - bailey-controller-jenkins
      - bailey-jenkins-builds
      - bailey-controller-admin
      - bailey-controller-admin-builds
      - bailey-job-admin
      - bailey-job-admin-builds
      - bailey-developer
    verbs: [bind]
---
# What an operator may do in the namespace that it runs in.
{{ include "bailey.clusterRole" (list . "bailey-operator-home") }}
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  # The election. A create cannot be limited to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [bailey-operator]
    verbs: [get, update]
---
# What an operator admin may do across the cluster.
{{ include "bailey.clusterRole" (list . "bailey-operator-admin") }}
rules:
  - apiGroups: [bailey.ci]
    resources: [instances, clusterexecutors]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
---
# What an operator admin may do in the operator's namespace: install it with Helm, and look after it.
{{ include "bailey.clusterRole" (list . "bailey-operator-admin-home") }}
rules:
  - apiGroups: [apps]
    resources: [deployments, deployments/scale]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [secrets, services]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [get, list, watch]
{{- end }}
