{{- if .Values.install.cluster }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bailey-waker
  namespace: bailey-system
  labels:
    app.kubernetes.io/name: bailey-waker
    {{- include "bailey.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.waker.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  selector:
    matchLabels: {app.kubernetes.io/name: bailey-waker}
  template:
    metadata: {{- include "bailey.podMetadata" (list . "bailey-waker") | nindent 6 }}
    spec:
      serviceAccountName: bailey-waker
      enableServiceLinks: false
      {{- include "bailey.pullSecrets" . | nindent 6 }}
      securityContext: {{- include "bailey.podSecurity" . | nindent 8 }}
      topologySpreadConstraints: {{- include "bailey.spread" "bailey-waker" | indent 8 }}
      {{- include "bailey.nodes" (list . .Values.webhook.nodeSelector) | nindent 6 }}
      {{- with .Values.webhook.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: waker
          image: {{ include "bailey.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [bailey-waker]
          env:
            - {name: BAILEY_DOMAIN, value: {{ .Values.ceilings.ingress.domain | quote }}}
          ports:
            - {name: http, containerPort: 8080}
            - {name: health, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 600
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          resources: {{- toYaml .Values.waker.resources | nindent 12 }}
          securityContext: {{- include "bailey.containerSecurity" . | nindent 12 }}
---
# The operators take the pods' addresses from this, and put them behind each sleeping controller's Service.
apiVersion: v1
kind: Service
metadata:
  name: bailey-waker
  namespace: bailey-system
  labels:
    app.kubernetes.io/name: bailey-waker
    {{- include "bailey.labels" . | nindent 4 }}
spec:
  ipFamilyPolicy: PreferDualStack
  selector: {app.kubernetes.io/name: bailey-waker}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
# Controllers let the waker in, so it must be no way round their own policies.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: bailey-waker
  namespace: bailey-system
  labels: {{- include "bailey.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: bailey-waker}
  policyTypes: [Ingress]
  {{- with .Values.network.ingress }}
  ingress:
    - ports: [{protocol: TCP, port: 8080}]
      from:
        {{- range . }}
        {{- if .namespace }}
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ quote .namespace }}}}
          {{- with .podLabels }}
          podSelector: {matchLabels: {{ toJson . }}}
          {{- end }}
        {{- else }}
        - ipBlock: {cidr: {{ quote .cidr }}}
        {{- end }}
        {{- end }}
  {{- end }}
---
{{ include "bailey.disruptionBudget" (list . "bailey-waker" "bailey-system") }}
{{- end }}
