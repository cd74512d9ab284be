# The three parts of Bailey. One release can hold them all, or each role installs its own.
install:
  # The resource definitions. They stay when the release is uninstalled.
  crds: true
  # For a cluster admin: the cluster roles, the webhook, and each operator's namespace and account.
  cluster: true
  # For an operator admin: the operator named by `operator.name`.
  operator: true

# The image built from the Dockerfile. Push it to your registry and name it here.
image:
  repository: localhost/bailey
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

# For a cluster that cannot pull from the internet. The cluster part reads it too, for the webhook's pods.
registry:
  # A mirror of Docker Hub, such as registry.example.com/hub. maven:3 then comes from PREFIX/library/maven:3.
  prefix: ""
  # Secrets that every pod pulls with. Bailey only names them: docs/firewall.md says how they reach namespaces.
  pullSecrets: []

# ---- The cluster part ----

# The operators that may run. Each gets a namespace of its name, with the account `bailey-operator`.
operators:
  - name: bailey-operator
    # Who may install this operator and write Instances, such as {kind: Group, name: platform}.
    admins: []
    # Withholds the right to create namespaces: a cluster admin prepares them.
    prepared: false

# The limits that no operator, operator admin or Instance can pass. In a list of names, a final * matches
# any ending. The operator part reads them too, so give both releases the same ceilings.
ceilings:
  # The loosest Pod Security level of a build namespace: restricted, baseline or privileged.
  podSecurity: baseline
  # The names that an Instance may give to extra build accounts. [] keeps API tokens out of all builds.
  buildServiceAccounts: ["*"]
  # Where images may come from, such as registry.example.com or docker.io/library. [] allows all.
  registries: []
  # Repositories that are exempt from every list of registries. `image.repository` always is.
  systemImages: []
  # The RuntimeClasses that an Instance may use, and whether it must give its builds one.
  runtimeClasses: []
  requireRuntimeClass: false
  volumeTypes: [configMap, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
  storageClasses: ["*"]
  # Node labels that every pod of an operator or an instance is given and cannot override.
  nodeSelector: {}
  # The widest tolerations that an Instance may allow, such as {key: ci, operator: Exists}.
  tolerations: []
  # If the cluster has a default PriorityClass, list it here and in each Instance.
  priorityClasses: []
  # Annotations with which a pod would choose its own network, address or cloud role.
  forbiddenPodAnnotations:
    - k8s.v1.cni.cncf.io/networks
    - v1.multus-cni.io/default-network
    - cni.projectcalico.org/ip*
    - cni.projectcalico.org/floatingIPs
    - cni.projectcalico.org/allowedSourcePrefixes
    - iam.amazonaws.com/role
  # Names that no instance's namespace may take, even while no such namespace exists.
  reservedNamespaces: [default, kube-*, openshift-*]
  # The keys that Bailey's namespaces may carry, besides those of Bailey, Helm and kubectl.
  namespaceLabels: []
  namespaceAnnotations: []
  ingress:
    # Each instance owns the host <name>.<domain> and those below it. "" allows no Ingress or route.
    domain: ""
    annotations: [cert-manager.io/cluster-issuer]
  # The longest life of a person's AccessToken.
  tokenHours: 24

webhook:
  replicas: 2
  logLevel: info
  # The pods' port. The control plane must be able to reach it.
  port: 9443
  # How many Builds one instance may submit in a second, after a burst of ten times as many. Each replica counts alone.
  buildsPerSecond: 20
  # The life of a certificate that the webhook issues itself: 90 days.
  certificateSeconds: 7776000
  certManager:
    # Has cert-manager issue the certificate instead.
    enabled: false
    # An issuer that fills in ca.crt, such as {kind: ClusterIssuer, name: internal}. Defaults to a new CA.
    issuerRef: {}
  resources:
    requests: {cpu: 50m, memory: 32Mi}
    limits: {memory: 512Mi}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""

# For the Prometheus operator and Grafana's dashboard sidecar. Each covers all of Bailey.
monitoring:
  serviceMonitors: false
  alerts: false
  dashboard: false
  # Where these objects go. Defaults to bailey-system.
  namespace: ""
  # The labels by which your Prometheus selects them, such as {release: kube-prometheus-stack}.
  labels: {}

# ---- The operator part ----

operator:
  # One of `operators`. It runs the Instances whose spec.operator is this name.
  name: bailey-operator
  # One leads, and the others stand by.
  replicas: 2
  logLevel: info
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 512Mi}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""

# How controllers are restarted after an upgrade.
rollout:
  # How many restart at a time.
  batch: 5
  # How long one with running builds may put it off. The builds survive it.
  deadlineSeconds: 3600

# The HTTP proxy of controllers, Jenkins and builds.
proxy:
  # Such as http://proxy.example.com:3128. It cannot hold a login.
  url: ""
  # Hosts, domains, addresses and ranges to reach directly. The cluster's own are always added.
  noProxy: []
  # Where the proxy is, as in spec.network.egress. Not needed if `url` has an address or NAME.NAMESPACE.svc.
  egress: []

# Certificates in PEM that controllers, Jenkins and builds trust besides the public ones: --set-file caBundle=ca.pem
caBundle: ""

# What every instance gets unless its Instance or Team says otherwise.
defaults:
  # As in an Instance's spec.
  size:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 1Gi}
    storage: 10Gi
  quota:
    hard:
      pods: 100
      requests.cpu: 32
      requests.memory: 64Gi
      limits.memory: 512Gi
      persistentvolumeclaims: 50
      requests.storage: 500Gi
      secrets: 500
      configmaps: 200
    defaultRequests: {cpu: 25m, memory: 64Mi}
    defaultLimits: {memory: 4Gi}
  # Within the ceilings, such as {podSecurity: restricted, registries: [registry.example.com]}.
  podPolicy: {}
  network:
    internet: true
    # Internal destinations for all instances, such as {cidr: 10.20.0.0/24, ports: [443]}.
    egress: []
  # Ingress or HTTPRoute also needs ceilings.ingress.domain.
  ingress:
    kind: None
  # For instances with engine: Jenkins. This image and these plugins have not been run together.
  jenkins:
    image: docker.io/jenkins/jenkins:2.568.2-jdk21
    agentImage: docker.io/jenkins/inbound-agent:3385.vf1123fb_515da_-1
    size:
      requests: {cpu: 250m, memory: 1Gi}
      limits: {memory: 3Gi}
      storage: 20Gi
    javaOptions: ["-XX:MaxRAMPercentage=60"]
    restartDeadlineSeconds: 3600
  # As in an Executor's spec. It serves `agent any` where no executor is named `default`.
  executor:
    image: docker.io/library/buildpack-deps:bookworm-scm
  # As in a Team's spec, less the members: env, libraries, smtp, slack, retention and so on.
  team:
    maxConcurrentBuilds: 20
    buildTimeoutSeconds: 86400
    podStartTimeoutSeconds: 600
    retention: {builds: 100}
    defaultExecutor: default
    jenkins:
      plugins:
        configuration-as-code: 2115.vf6de120eef70
        git: 5.10.1
        kubernetes: 4540.v612369217f87
        matrix-auth: 3.2.8
        pipeline-rest-api: "2.41"
        script-security: 1402.1405.vc96e74964250
        workflow-aggregator: 608.v67378e9d3db_1

# Where things are in this cluster, for the network policies. Entries are as in spec.network.egress.
network:
  # Opened on UDP and TCP.
  dns:
    - {namespace: kube-system, podLabels: {k8s-app: kube-dns}, ports: [53]}
  # Defaults to the endpoints of the Service `kubernetes`.
  apiServer: []
  # Who may reach a controller's pages and API, and who its metrics.
  ingress:
    - {namespace: ingress-nginx}
  monitoring:
    - {namespace: monitoring}
  # What "the internet" leaves out. Add your pod, Service and node ranges if they are not among these.
  privateRanges:
    - 10.0.0.0/8
    - 100.64.0.0/10
    - 168.63.129.16/32
    - 169.254.0.0/16
    - 172.16.0.0/12
    - 192.0.0.0/24
    - 192.168.0.0/16
    - 198.18.0.0/15
    - 240.0.0.0/4
    - fc00::/7
    - fe80::/10
