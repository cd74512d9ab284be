{{- /*
What the API server sends to the webhook. It fails closed, so each entry matches as little as it can:
never a DELETE that it could hold up, never the status of one's own object, and nothing that the webhook needs to start again.
Each rule spells out its scope, or every `kubectl apply` would send the list again.
It also spells out its resources, since GKE Autopilot refuses a wildcard there.
*/}}

{{- /* The start of an entry. Takes (list NAME PATH). The webhook sets caBundle: even "" here would conflict. */}}
{{- define "bailey.webhook.entry" -}}
- name: {{ index . 0 }}.bailey.ci
  admissionReviewVersions: [v1]
  {{- /* A write to one of Bailey's resources wakes its controller. Of a deletion, that is all that comes. */}}
  {{- $onlyWakes := eq (index . 0) "deletions" }}
  sideEffects: {{ ternary "NoneOnDryRun" "None" (or $onlyWakes (eq (index . 0) "resources")) }}
  failurePolicy: {{ ternary "Ignore" "Fail" $onlyWakes }}
  timeoutSeconds: {{ ternary 3 10 $onlyWakes }}
  clientConfig:
    service: {namespace: bailey-system, name: bailey-webhook, path: /{{ index . 1 }}}
{{- end }}

{{- /* Or AKS would add to each namespaceSelector, and the next `helm upgrade` would conflict with that. */}}
{{- define "bailey.webhook.annotations" -}}
admissions.enforcer/disabled: "true"
{{- end }}

{{- define "bailey.webhook.anyNamespace" -}}
namespaceSelector:
  matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [bailey-system]}
{{- end }}

{{- define "bailey.webhook.ownNamespaces" -}}
{{ include "bailey.webhook.anyNamespace" . }}
    - {key: bailey.ci/operator, operator: Exists}
{{- end }}

{{- /* Removing a finalizer or an owner is no change, so deletions finish while the webhook is away. */}}
{{- define "bailey.webhook.changed" -}}
request.operation != 'UPDATE' ||
['spec', 'subjects', 'subsets', 'endpoints', 'ports', 'automountServiceAccountToken', 'imagePullSecrets']
.exists(field, object[?field] != oldObject[?field]) ||
['labels', 'annotations'].exists(field, object.metadata[?field] != oldObject.metadata[?field]) ||
['finalizers', 'ownerReferences'].exists(field,
object.metadata[?field].orValue([]).exists(item, !(item in oldObject.metadata[?field].orValue([]))))
{{- end }}

{{- define "bailey.webhook.ifChanged" -}}
- name: changes-something
  expression: >-
    {{- include "bailey.webhook.changed" . | nindent 4 }}
{{- end }}

{{- if .Values.install.cluster }}
{{- $operators := list }}
{{- range .Values.operators }}
{{- $operators = append $operators .name }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: bailey-webhook
  labels: {{- include "bailey.labels" . | nindent 4 }}
  annotations: {{- include "bailey.webhook.annotations" . | nindent 4 }}
webhooks:
  {{- include "bailey.webhook.entry" (list "pod-defaults" "mutate") | nindent 2 }}
    {{- include "bailey.webhook.ownNamespaces" . | nindent 4 }}
    reinvocationPolicy: IfNeeded
    rules:
      - {operations: [CREATE], scope: "*", apiGroups: [""], apiVersions: [v1], resources: [pods]}

  {{- include "bailey.webhook.entry" (list "stamps" "mutate") | nindent 2 }}
    {{- include "bailey.webhook.anyNamespace" . | nindent 4 }}
    rules:
      - {operations: [CREATE, UPDATE], scope: "*", apiGroups: [bailey.ci], apiVersions: [v1alpha1], resources: [builds]}
      - {operations: [CREATE], scope: "*", apiGroups: [bailey.ci], apiVersions: [v1alpha1], resources: [accesstokens]}
    matchConditions:
      {{- include "bailey.webhook.ifChanged" . | nindent 6 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: bailey-webhook
  labels: {{- include "bailey.labels" . | nindent 4 }}
  annotations: {{- include "bailey.webhook.annotations" . | nindent 4 }}
webhooks:
  {{- include "bailey.webhook.entry" (list "resources" "validate") | nindent 2 }}
    {{- include "bailey.webhook.anyNamespace" . | nindent 4 }}
    rules:
      - operations: [CREATE, UPDATE]
        scope: "*"
        apiGroups: [bailey.ci]
        apiVersions: [v1alpha1]
        resources: [accesstokens, builds, clusterexecutors, executors, instances, organizations, pipelines, teams]
    matchConditions:
      {{- include "bailey.webhook.ifChanged" . | nindent 6 }}

  {{- include "bailey.webhook.entry" (list "deletions" "validate") | nindent 2 }}
    {{- include "bailey.webhook.ownNamespaces" . | nindent 4 }}
    rules:
      - {operations: [DELETE], scope: "*", apiGroups: [bailey.ci], apiVersions: [v1alpha1], resources: [builds]}
    # Other builds may wait for it.
    matchConditions:
      - {name: unfinished, expression: "!oldObject.?status.?completionTime.hasValue()"}

  {{- include "bailey.webhook.entry" (list "namespaces" "validate") | nindent 2 }}
    # Unlike a namespaceSelector, this also sees the labels that an update removes.
    objectSelector:
      matchExpressions:
        - {key: bailey.ci/operator, operator: Exists}
    rules:
      - {operations: [CREATE, UPDATE], scope: "*", apiGroups: [""], apiVersions: [v1], resources: [namespaces]}
    matchConditions:
      {{- include "bailey.webhook.ifChanged" . | nindent 6 }}

  {{- include "bailey.webhook.entry" (list "contents" "validate") | nindent 2 }}
    {{- include "bailey.webhook.ownNamespaces" . | nindent 4 }}
    rules:
      {{- range $group, $resources := dict
        "" (list "pods" "pods/ephemeralcontainers" "pods/resize" "pods/binding" "bindings"
          "replicationcontrollers" "replicationcontrollers/scale" "persistentvolumeclaims" "secrets"
          "serviceaccounts" "serviceaccounts/token" "services" "endpoints" "resourcequotas" "limitranges")
        "apps" (list "deployments" "replicasets" "statefulsets" "daemonsets" "controllerrevisions"
          "deployments/scale" "replicasets/scale" "statefulsets/scale")
        "autoscaling" (list "horizontalpodautoscalers")
        "batch" (list "jobs" "cronjobs")
        "discovery.k8s.io" (list "endpointslices")
        "gateway.networking.k8s.io" (list "httproutes" "grpcroutes" "tlsroutes" "tcproutes" "udproutes")
        "networking.k8s.io" (list "ingresses" "networkpolicies")
        "policy" (list "poddisruptionbudgets")
        "rbac.authorization.k8s.io" (list "rolebindings")
      }}
      - operations: [CREATE, UPDATE]
        scope: Namespaced
        apiGroups: [{{ quote $group }}]
        apiVersions: ["*"]
        resources: {{ toJson $resources }}
      {{- end }}
    matchConditions:
      {{- include "bailey.webhook.ifChanged" . | nindent 6 }}
      # No other Secret's data ever reaches the webhook.
      - name: is-no-ordinary-secret
        expression: >-
          request.resource.resource != 'secrets' ||
          object.?type.orValue('') == 'kubernetes.io/service-account-token'
      # Pods that exist get their node, volumes, endpoints and tokens without the webhook.
      - name: is-not-kubernetes-at-work
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager', 'system:kube-scheduler'] ||
          request.userInfo.username.startsWith('system:serviceaccount:kube-system:') ||
          request.userInfo.username.startsWith('system:node:')) ||
          !(request.operation == 'UPDATE' || request.?subResource.orValue('') == 'binding' ||
          request.resource.resource in ['endpoints', 'endpointslices', 'controllerrevisions', 'serviceaccounts'])
      # An upgrade that repairs the webhook's image changes the operator's too. Its pods are still checked.
      - name: is-not-a-cluster-admins-upgrade
        expression: >-
          !(request.operation == 'UPDATE' && request.resource.resource == 'deployments' &&
          request.namespace in {{ toJson $operators }} &&
          authorizer.group('admissionregistration.k8s.io').resource('validatingwebhookconfigurations')
          .name('bailey-webhook').check('update').allowed())

  {{- include "bailey.webhook.entry" (list "operators" "validate") | nindent 2 }}
    rules:
      - {operations: [CREATE, UPDATE], scope: "*", apiGroups: [""], apiVersions: [v1], resources: [namespaces]}
      - operations: [CREATE, UPDATE]
        scope: "*"
        apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        resources: [rolebindings]
      - operations: [CREATE, UPDATE]
        scope: "*"
        apiGroups: [bailey.ci]
        apiVersions: [v1alpha1]
        resources: [instances, instances/status]
    matchConditions:
      # By its name and not by the list of operators, since an account can outlive its entry there.
      - name: is-an-operator
        expression: >-
          request.userInfo.username.matches('^system:serviceaccount:[^:]+:bailey-operator$')
      # Any write to another operator's Instance is sent, only to be refused.
      - name: changes-something-or-trespasses
        expression: >-
          request.resource.resource == 'instances' && request.operation == 'UPDATE' &&
          request.userInfo.username != 'system:serviceaccount:' + oldObject.spec.operator + ':bailey-operator' ||
          request.?subResource.orValue('') != 'status' && (
          {{- include "bailey.webhook.changed" . | nindent 10 }})
{{- end }}
