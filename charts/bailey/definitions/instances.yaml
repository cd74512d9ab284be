# Generated from crates/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: instances.bailey.ci
spec:
  group: bailey.ci
  names:
    categories:
    - bailey
    kind: Instance
    plural: instances
    singular: instance
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.engine
      name: Engine
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.operator
      name: Operator
      priority: 1
      type: string
    - jsonPath: .status.image
      name: Image
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="UpToDate")].reason
      name: Update
      priority: 1
      type: string
    - jsonPath: .status.url
      name: URL
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: "One team's CI: a controller, two namespaces, and the roles and limits around them."
        properties:
          spec:
            properties:
              deletionPolicy:
                default: Retain
                description: >-
                  Whether deleting the Instance keeps its namespaces, with their history and
                  Secrets, or deletes them.
                enum:
                - Retain
                - Delete
                type: string
              engine:
                default: Native
                description: "What runs the Jenkinsfiles: Bailey's own interpreter, or stock Jenkins. Cannot be changed."
                enum:
                - Native
                - Jenkins
                type: string
                x-kubernetes-validations:
                - message: cannot be changed; create another Instance
                  rule: self == oldSelf
              hibernateAfterSeconds:
                description: >-
                  Stops a native controller that has been idle for this long, until it is needed.
                  0 is never. The chart sets the default.
                format: int32
                nullable: true
                type: integer
              image:
                description: Pins them to an image from another repository, in place of `version`.
                nullable: true
                type: string
              ingress:
                description: >-
                  How people reach the controller from outside the cluster. The chart sets the
                  defaults.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations, from those that the cluster admin allows.
                    type: object
                  className:
                    description: The IngressClass of an Ingress.
                    nullable: true
                    type: string
                  gateway:
                    description: The Gateway that an HTTPRoute attaches to.
                    nullable: true
                    properties:
                      name:
                        description: The Gateway's name.
                        type: string
                      namespace:
                        description: The Gateway's namespace.
                        type: string
                      sectionName:
                        description: One of its listeners. Defaults to all that accept the route.
                        nullable: true
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  kind:
                    description: What to create for the host `<name>.<the chart's domain>`.
                    enum:
                    - None
                    - Ingress
                    - HTTPRoute
                    type: string
                  tlsSecretName:
                    description: >-
                      A Secret in the controller namespace with an Ingress's certificate. Defaults to
                      the class's own.
                    nullable: true
                    type: string
                type: object
              jenkins:
                description: "Jenkins's pod, for `engine: Jenkins`. The chart sets the defaults."
                properties:
                  agentImage:
                    description: The official inbound agent image, or one made from it.
                    nullable: true
                    type: string
                  bakedPlugins:
                    description: "Downloads no plugins: the image has them all in `/usr/share/jenkins/ref/plugins`."
                    nullable: true
                    type: boolean
                  image:
                    description: The official Jenkins image, or one made from it.
                    nullable: true
                    type: string
                  javaOptions:
                    description: >-
                      Options for the JVM, one an item. Jobs can read them, so they must hold no
                      secret.
                    items:
                      type: string
                    type: array
                  pluginMirror:
                    description: Where to download plugins, in place of the public update center.
                    nullable: true
                    properties:
                      downloadUrl:
                        description: The URL under which a plugin is at `ID/VERSION/ID.hpi`.
                        type: string
                      pluginVersionsUrl:
                        description: The URL of `plugin-versions.json`.
                        type: string
                      updateCenterUrl:
                        description: The URL of `update-center.json`.
                        type: string
                    required:
                    - downloadUrl
                    - pluginVersionsUrl
                    - updateCenterUrl
                    type: object
                  podTemplate:
                    description: "Additions to Jenkins's pod: labels, annotations, scheduling, volumes, their mounts, and sidecars."
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  restartDeadlineSeconds:
                    description: How long a change that restarts Jenkins waits for running builds.
                    format: int32
                    nullable: true
                    type: integer
                  size:
                    description: Jenkins's CPU and memory, and the volume of its home.
                    nullable: true
                    properties:
                      limits:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        description: The controller's resource limits.
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        description: The controller's resource requests, such as `cpu` and `memory`.
                        type: object
                      storage:
                        description: >-
                          The size of the volume for history, logs and artifacts. A volume grows, but
                          never shrinks.
                        nullable: true
                        x-kubernetes-int-or-string: true
                      storageClassName:
                        description: The StorageClass of a new volume. Defaults to the cluster's default.
                        nullable: true
                        type: string
                    type: object
                type: object
              members:
                description: Who holds each role.
                properties:
                  controllerAdmins:
                    description: >-
                      They manage the Team, Executors, and the controller's Secrets and pod, and are
                      job admins too.
                    items:
                      description: A user, group or service account.
                      properties:
                        kind:
                          description: What `name` names.
                          enum:
                          - User
                          - Group
                          - ServiceAccount
                          type: string
                        name:
                          description: >-
                            The name that the API server knows the member by. Names that start with
                            `system:` are refused.
                          type: string
                        namespace:
                          description: A service account's namespace, which may not be an instance's.
                          nullable: true
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    type: array
                  developers:
                    description: They see, start and abort builds, and answer inputs.
                    items:
                      description: A user, group or service account.
                      properties:
                        kind:
                          description: What `name` names.
                          enum:
                          - User
                          - Group
                          - ServiceAccount
                          type: string
                        name:
                          description: >-
                            The name that the API server knows the member by. Names that start with
                            `system:` are refused.
                          type: string
                        namespace:
                          description: A service account's namespace, which may not be an instance's.
                          nullable: true
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    type: array
                  jobAdmins:
                    description: They manage Pipelines, Builds and build credentials.
                    items:
                      description: A user, group or service account.
                      properties:
                        kind:
                          description: What `name` names.
                          enum:
                          - User
                          - Group
                          - ServiceAccount
                          type: string
                        name:
                          description: >-
                            The name that the API server knows the member by. Names that start with
                            `system:` are refused.
                          type: string
                        namespace:
                          description: A service account's namespace, which may not be an instance's.
                          nullable: true
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    type: array
                type: object
              namespaceAnnotations:
                additionalProperties:
                  type: string
                description: Annotations for both namespaces, from those that the cluster admin allows.
                type: object
              namespaceLabels:
                additionalProperties:
                  type: string
                description: Labels for both namespaces, from those that the cluster admin allows.
                type: object
              namespaces:
                default: {}
                description: Other names for the instance's namespaces. Cannot be changed.
                properties:
                  builds:
                    description: The namespace of build pods and their credentials. Defaults to `<name>-builds`.
                    nullable: true
                    type: string
                  controller:
                    description: The namespace of the controller, Pipelines and Builds. Defaults to `<name>-ci`.
                    nullable: true
                    type: string
                type: object
                x-kubernetes-validations:
                - message: cannot be changed; create another Instance
                  rule: self == oldSelf
              network:
                description: What the controller and builds may connect to.
                properties:
                  egress:
                    description: Internal destinations to open, in addition to the chart's.
                    items:
                      description: An address range, or pods in a namespace.
                      properties:
                        cidr:
                          description: An address range such as `10.20.0.0/24`. Set this or `namespace`.
                          nullable: true
                          type: string
                        namespace:
                          description: A namespace in this cluster.
                          nullable: true
                          type: string
                        podLabels:
                          additionalProperties:
                            type: string
                          description: Narrows `namespace` to the pods with these labels.
                          type: object
                        ports:
                          description: The TCP ports to open. Defaults to every port and protocol.
                          items:
                            format: int32
                            type: integer
                          type: array
                      type: object
                    type: array
                  internet:
                    description: >-
                      Opens the internet, less private and link-local ranges. The chart sets the
                      default.
                    nullable: true
                    type: boolean
                type: object
              operator:
                default: bailey-operator
                description: >-
                  The operator that runs this instance, by the name of its namespace. Cannot be
                  changed.
                type: string
                x-kubernetes-validations:
                - message: cannot be changed; create another Instance
                  rule: self == oldSelf
              podPolicy:
                description: What the team's pods may do, within the cluster admin's ceilings.
                properties:
                  allowedRuntimeClasses:
                    description: More RuntimeClasses that a pod may ask for.
                    items:
                      type: string
                    type: array
                  allowedTolerations:
                    description: More tolerations that a pod may ask for.
                    items:
                      description: >-
                        The pod this Toleration is attached to tolerates any taint that matches the
                        triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: >-
                            Effect indicates the taint effect to match. Empty means match all taint
                            effects. When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: >-
                            Key is the taint key that the toleration applies to. Empty means match all
                            taint keys. If the key is empty, operator must be Exists; this combination means to
                            match all values and all keys.
                          type: string
                        operator:
                          description: >-
                            Operator represents a key's relationship to the value. Valid operators are
                            Exists and Equal. Defaults to Equal. Exists is equivalent to wildcard for value, so
                            that a pod can tolerate all taints of a particular category.
                          type: string
                        tolerationSeconds:
                          description: >-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By
                            default, it is not set, which means tolerate the taint forever (do not evict). Zero
                            and negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: >-
                            Value is the taint value the toleration matches to. If the operator is Exists,
                            the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Node labels that every pod is given and cannot override.
                    type: object
                  podSecurity:
                    description: >-
                      The Pod Security level of the build namespace. Defaults to `baseline`, or to
                      the ceiling if stricter.
                    enum:
                    - restricted
                    - baseline
                    - privileged
                    type: string
                  priorityClasses:
                    description: The PriorityClasses that a pod may ask for.
                    items:
                      type: string
                    type: array
                  registries:
                    description: >-
                      Where images may come from, such as `docker.io/library`. Defaults to all that
                      the ceilings allow.
                    items:
                      type: string
                    type: array
                  runtimeClassName:
                    description: The RuntimeClass of every pod that names none.
                    nullable: true
                    type: string
                  serviceAccounts:
                    description: >-
                      More accounts of the build namespace that pods may run as, with a token. Every
                      job admin can use them.
                    items:
                      type: string
                    type: array
                  tolerations:
                    description: Tolerations that every pod is given.
                    items:
                      description: >-
                        The pod this Toleration is attached to tolerates any taint that matches the
                        triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: >-
                            Effect indicates the taint effect to match. Empty means match all taint
                            effects. When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: >-
                            Key is the taint key that the toleration applies to. Empty means match all
                            taint keys. If the key is empty, operator must be Exists; this combination means to
                            match all values and all keys.
                          type: string
                        operator:
                          description: >-
                            Operator represents a key's relationship to the value. Valid operators are
                            Exists and Equal. Defaults to Equal. Exists is equivalent to wildcard for value, so
                            that a pod can tolerate all taints of a particular category.
                          type: string
                        tolerationSeconds:
                          description: >-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By
                            default, it is not set, which means tolerate the taint forever (do not evict). Zero
                            and negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: >-
                            Value is the taint value the toleration matches to. If the operator is Exists,
                            the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                  volumeTypes:
                    description: >-
                      The volume types that pods may use. Defaults to those that stay within the
                      namespace.
                    items:
                      type: string
                    type: array
                type: object
              quota:
                description: What the team's builds may use. The chart sets the defaults.
                properties:
                  defaultLimits:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: The limits of a build container that states none.
                    type: object
                  defaultRequests:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: The requests of a build container that states none.
                    type: object
                  hard:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: "Totals for the build namespace, as in a ResourceQuota: `pods`, `requests.cpu`, `limits.memory`."
                    type: object
                type: object
              serviceAccountAnnotations:
                additionalProperties:
                  additionalProperties:
                    type: string
                  type: object
                description: >-
                  Annotations for the accounts in `podPolicy.serviceAccounts`, by account, such
                  as a cloud identity.
                type: object
              size:
                description: The controller's CPU, memory and volume. The chart sets the defaults.
                properties:
                  limits:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: The controller's resource limits.
                    type: object
                  requests:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: The controller's resource requests, such as `cpu` and `memory`.
                    type: object
                  storage:
                    description: >-
                      The size of the volume for history, logs and artifacts. A volume grows, but
                      never shrinks.
                    nullable: true
                    x-kubernetes-int-or-string: true
                  storageClassName:
                    description: The StorageClass of a new volume. Defaults to the cluster's default.
                    nullable: true
                    type: string
                type: object
              suspended:
                default: false
                description: >-
                  Stops the controller, fails the builds that have started, and keeps everything
                  else.
                type: boolean
              version:
                description: >-
                  Pins the controller and its agents to a tag of the chart's image. Defaults to
                  the operator's own.
                nullable: true
                type: string
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the operator reports.
            nullable: true
            properties:
              conditions:
                description: |-
                  `Ready` sums up. `Reconciling` is there while work goes on, and `Stalled` while someone must act.
                  `UpToDate` says whether the controller has the chart's latest image and settings.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              image:
                description: The image that the controller runs, or is starting with.
                nullable: true
                type: string
              lastSuspendedGeneration:
                description: The last generation at which the instance was suspended.
                format: int64
                nullable: true
                type: integer
              namespaces:
                description: The instance's namespaces.
                nullable: true
                properties:
                  builds:
                    description: The namespace of build pods and their credentials. Defaults to `<name>-builds`.
                    nullable: true
                    type: string
                  controller:
                    description: The namespace of the controller, Pipelines and Builds. Defaults to `<name>-ci`.
                    nullable: true
                    type: string
                type: object
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              url:
                description: Where people reach the controller, if it has an ingress.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: Instance
        type: object
    selectableFields:
    - jsonPath: .spec.operator
    served: true
    storage: true
    subresources:
      status: {}
