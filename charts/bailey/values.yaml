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
  # Those that the image was built for. Bailey's pods, and builds, run only on Linux nodes of one of them.
  architectures: [amd64, arm64]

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
  # The PriorityClasses that an Instance may allow. The cluster's default class is always allowed.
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
  # The keys that Bailey's namespaces may be given by an Instance. The cluster's own controllers may add any.
  namespaceLabels: []
  namespaceAnnotations: []
  ingress:
    # Each instance owns the host <name>.<domain> and those below it. "" allows no Ingress or route.
    domain: ""
    annotations: [cert-manager.io/cluster-issuer]
  # The longest life of a person's AccessToken.
  tokenHours: 24
  # Lets builds run, and Instances be Ready, where nothing enforces NetworkPolicy. Builds can then reach everything.
  allowUnenforcedNetworkPolicy: false

webhook:
  replicas: 2
  logLevel: info
  # The pods' port. The control plane must be able to reach it, as it can the kubelet's port of the same number.
  port: 10250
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

# Holds the requests for controllers that are asleep. It runs on the webhook's nodes.
waker:
  # 0 will do if no instance hibernates.
  replicas: 2
  resources:
    requests: {cpu: 10m, memory: 16Mi}
    limits: {memory: 512Mi}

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
  # As in an Instance's spec. 0 is never.
  hibernateAfterSeconds: 0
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
    image: docker.io/jenkins/jenkins:2.580.2-jdk21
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
        configuration-as-code: 2132.v60435f73c18a_
        git: 5.10.1
        junit: 1421.v99cb_b_2577709
        kubernetes: 4547.v52f3080db_8cd
        matrix-auth: "3.3"
        pipeline-rest-api: "2.41"
        script-security: 1429.v0810f1b_530f5
        workflow-aggregator: 608.v67378e9d3db_1
        # What those depend on. Unless it is listed, a dependency gets the oldest version that will do.
        antisamy-markup-formatter: 173.v680e3a_b_69ff3
        apache-httpcomponents-client-4-api: 4.5.14-269.vfa_2321039a_83
        asm-api: 9.10.1-216.va_9256d3b_844b_
        authentication-tokens: 1.144.v5ff4a_5ec5c33
        bootstrap5-api: 5.3.8-1048.va_c299057e35c
        bouncycastle-api: 2.30.1.85.2-304.v4b_5b_62e59a_a_7
        branch-api: 2.1303.v9f3b_95dc329d
        caffeine-api: 3.2.4-208.v7e2da_a_7db_82b_
        checks-api: 415.vf022234a_931d
        cloudbees-folder: 6.1106.v3a_d9a_6d2465e
        commons-lang3-api: 3.20.0-109.ve43756e2d2b_4
        commons-text-api: 1.15.0-218.va_61573470393
        credentials: 1511.v2e3cb_0008ef0
        credentials-binding: 728.v902a_273b_8947
        display-url-api: 2.217.va_6b_de84cc74b_
        durable-task: 686.v80ff80875b_82
        echarts-api: 6.1.0-1306.vcee1648c16a_4
        font-awesome-api: 7.3.1-1013.v0835a_879ec6d
        git-client: 6.6.1
        gson-api: 2.14.0-201.v8eefe5515533
        instance-identity: 203.v15e81a_1b_7a_38
        ionicons-api: 94.vcc3065403257
        jackson-annotations2-api: 2.22-19.v10a_a_582ea_26e
        jackson2-api: 2.22.2-445.vdc613f1d8012
        jackson3-api: 3.2.2-96.v599957900a_1a_
        jakarta-activation-api: 2.1.4-1
        jakarta-mail-api: 2.1.5-1
        jakarta-xml-bind-api: 4.0.9-19.v2b_a_5b_44d9a_1c
        javax-activation-api: 1.2.0-8
        jaxb: 2.3.9-143.v5979df3304e6
        joda-time-api: 2.15.0-208.v6b_084e7a_d9f0
        jquery3-api: 3.7.1-687.v68d468e40b_30
        json-api: 20260814-226.v20f9685d642c
        kubernetes-client-api: 7.3.1-256.v788a_0b_787114
        kubernetes-credentials: 207.v492f58828b_ed
        mailer: 534.v1b_36f5864073
        metrics: 4.2.37-494.v06f9a_939d33a_
        mina-sshd-api-common: 2.19.0-192.v2b_a_7b_2c1dc71
        mina-sshd-api-core: 2.19.0-192.v2b_a_7b_2c1dc71
        okhttp-api: 5.3.2-200.vedb_720a_cf1f8
        pipeline-build-step: 601.v6d4c6d1a_9dc7
        pipeline-graph-analysis: 254.v0f63a_a_447dca_
        pipeline-groovy-lib: 806.v408277b_33d1d
        pipeline-input-step: 560.v56198a_642157
        pipeline-milestone-step: 152.v6e22b_8cfc66c
        pipeline-model-api: 2.2293.v6e7193cec599
        pipeline-model-definition: 2.2293.v6e7193cec599
        pipeline-model-extensions: 2.2293.v6e7193cec599
        pipeline-stage-step: 345.va_96187909426
        pipeline-stage-tags-metadata: 2.2293.v6e7193cec599
        plain-credentials: 199.v9f8e1f741799
        plugin-util-api: 7.1341.v039f146993d9
        prism-api: 1.30.0-741.v034eb_0b_0a_a_fa_
        scm-api: 728.vc30dcf7a_0df5
        snakeyaml-api: 2.5-149.v72471e9c6371
        snakeyaml-engine-api: 3.1.1-12.v4320c7d6f89c
        ssh-credentials: 372.va_250881b_08cd
        structs: 362.va_b_695ef4fdf9
        variant: 70.va_d9f17f859e0
        woodstox-core-api: 7.2.2-10.vcb_629759b_2c2
        workflow-api: 1413.v2ff1a_5e720fa_
        workflow-basic-steps: 1098.v808b_fd7f8cf4
        workflow-cps: 4383.v04fa_a_3d67b_d9
        workflow-durable-task-step: 1479.v56e587f413a_7
        workflow-job: 1602.v2a_70b_80a_2396
        workflow-multibranch: 842.v3a_b_59b_57b_e6e
        workflow-scm-step: 487.v41313a_96b_65d
        workflow-step-api: 724.v538c2362b_dfb_
        workflow-support: 1015.v785e5a_b_b_8b_22

# Where things are in this cluster, for the network policies. Entries are as in spec.network.egress.
network:
  # Opened on UDP and TCP, along with the addresses that pods are given as their name servers.
  dns:
    - {namespace: kube-system, podLabels: {k8s-app: kube-dns}, ports: [53]}
    - {namespace: kube-system, podLabels: {k8s-app: node-local-dns}, ports: [53]}
    - {namespace: openshift-dns, podLabels: {dns.operator.openshift.io/daemonset-dns: default}, ports: [5353]}
  # Defaults to the endpoints of the Service `kubernetes`.
  apiServer: []
  # Who may reach a controller's pages and API, and who its metrics.
  ingress:
    - {namespace: ingress-nginx}
    # OpenShift's routers, as pods and on their nodes' own network.
    - {namespace: openshift-ingress}
    - {namespace: openshift-host-network}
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
