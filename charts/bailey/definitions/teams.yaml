# Generated from crates/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: teams.bailey.ci
spec:
  group: bailey.ci
  names:
    categories:
    - bailey
    kind: Team
    plural: teams
    singular: team
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          More members and the controller's settings. Optional, one per instance, and
          named after it.
        properties:
          spec:
            description: The settings that controller admins may change.
            properties:
              buildTimeoutSeconds:
                description: How long a build may run before it is aborted. Defaults to a day.
                format: int32
                nullable: true
                type: integer
              defaultExecutor:
                description: The executor for `agent any`. Defaults to the one named `default`.
                nullable: true
                type: string
              env:
                additionalProperties:
                  type: string
                description: Environment variables for every build.
                type: object
              jenkins:
                description: "Plugins and configuration, for `engine: Jenkins`."
                properties:
                  configurationAsCode:
                    description: JCasC to merge into Bailey's. Its `jobs` can hold Job DSL seeds.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  initScripts:
                    additionalProperties:
                      type: string
                    description: Groovy scripts that run at each start, in the order of their names.
                    type: object
                  oidc:
                    description: |-
                      Logs people in to Jenkins through OpenID Connect, with the plugin `oic-auth`. Without it, Jenkins
                      has accounts of its own.
                    nullable: true
                    properties:
                      certificateAuthority:
                        description: PEM certificates to trust for the provider, besides the system's.
                        nullable: true
                        type: string
                      clientId:
                        description: >-
                          A client of Bailey's own. Never the cluster's, whose tokens are Kubernetes
                          credentials.
                        type: string
                      groupsClaim:
                        description: The claim that holds the user's groups. Defaults to `groups`.
                        nullable: true
                        type: string
                      groupsPrefix:
                        description: What the API server puts before each group.
                        type: string
                      issuerUrl:
                        description: The provider's `https://` issuer.
                        type: string
                      scopes:
                        description: What to ask for besides `openid`. Defaults to `email` and `profile`.
                        items:
                          type: string
                        nullable: true
                        type: array
                      secretName:
                        description: >-
                          A Secret in the controller namespace with `clientSecret`. Leave it out for a
                          public client.
                        nullable: true
                        type: string
                      usernameClaim:
                        description: The claim that holds the user's name. Defaults to `email`.
                        nullable: true
                        type: string
                      usernamePrefix:
                        description: What the API server puts before that name, such as `oidc:`.
                        type: string
                    required:
                    - clientId
                    - issuerUrl
                    type: object
                  plugins:
                    additionalProperties:
                      type: string
                    description: >-
                      The exact version of each plugin, by id. They add to the chart's, and override
                      them.
                    type: object
                  secretNames:
                    description: Secrets in the controller namespace whose keys JCasC can use as `${KEY}`.
                    items:
                      type: string
                    type: array
                type: object
              knownHosts:
                description: The SSH host keys of Git servers, as lines of a `known_hosts` file.
                items:
                  type: string
                type: array
              libraries:
                additionalProperties:
                  description: A shared library in Git.
                  properties:
                    allowVersionOverride:
                      description: Whether a Jenkinsfile may name a version. Defaults to true.
                      nullable: true
                      type: boolean
                    credentialsId:
                      description: The credential to read the repository with.
                      nullable: true
                      type: string
                    defaultVersion:
                      description: >-
                        The branch, tag or commit when the Jenkinsfile names none. Defaults to the
                        default branch.
                      nullable: true
                      type: string
                    folder:
                      description: >-
                        Gives it only to the jobs whose full names are in this folder. Of two with one
                        name, the nearest counts.
                      nullable: true
                      type: string
                    implicit:
                      description: Loads the library into every build, without `@Library`.
                      type: boolean
                    path:
                      description: >-
                        The folder of the repository that holds `vars`, `src` and `resources`. Defaults
                        to its top.
                      nullable: true
                      type: string
                    url:
                      description: The repository.
                      type: string
                  required:
                  - url
                  type: object
                description: >-
                  Shared libraries, by name. The key of one that has a `folder` may also be
                  `FOLDER/NAME`.
                type: object
              lockPools:
                additionalProperties:
                  items:
                    type: string
                  type: array
                description: "The resources that `lock(label: ...)` chooses from: for each label, their names."
                type: object
              maxConcurrentBuilds:
                description: How many builds run at once; the rest wait in the queue. Defaults to 20.
                format: int32
                nullable: true
                type: integer
              members:
                default: {}
                description: Members in addition to the Instance's.
                properties:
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
              oidc:
                description: Login to the web pages through an OpenID Connect provider. It needs an ingress.
                nullable: true
                properties:
                  certificateAuthority:
                    description: PEM certificates to trust for the provider, besides the system's.
                    nullable: true
                    type: string
                  clientId:
                    description: >-
                      A client of Bailey's own. Never the cluster's, whose tokens are Kubernetes
                      credentials.
                    type: string
                  groupsClaim:
                    description: The claim that holds the user's groups. Defaults to `groups`.
                    nullable: true
                    type: string
                  groupsPrefix:
                    description: What the API server puts before each group.
                    type: string
                  issuerUrl:
                    description: The provider's `https://` issuer.
                    type: string
                  scopes:
                    description: What to ask for besides `openid`. Defaults to `email` and `profile`.
                    items:
                      type: string
                    nullable: true
                    type: array
                  secretName:
                    description: >-
                      A Secret in the controller namespace with `clientSecret`. Leave it out for a
                      public client.
                    nullable: true
                    type: string
                  usernameClaim:
                    description: The claim that holds the user's name. Defaults to `email`.
                    nullable: true
                    type: string
                  usernamePrefix:
                    description: What the API server puts before that name, such as `oidc:`.
                    type: string
                required:
                - clientId
                - issuerUrl
                type: object
              podStartTimeoutSeconds:
                description: "How long a build waits for a pod: for quota, a node and its images. Defaults to 600."
                format: int32
                nullable: true
                type: integer
              retention:
                description: How much history to keep of each pipeline. Defaults to 100 builds.
                nullable: true
                properties:
                  artifactBuilds:
                    description: Keep the artifacts of at most this many.
                    format: int32
                    nullable: true
                    type: integer
                  artifactDays:
                    description: Keep their artifacts for at most this many days.
                    format: int32
                    nullable: true
                    type: integer
                  builds:
                    description: Keep at most this many.
                    format: int32
                    nullable: true
                    type: integer
                  days:
                    description: Keep them for at most this many days.
                    format: int32
                    nullable: true
                    type: integer
                  removeLastBuild:
                    description: Apply these limits to the last successful and the last stable build too.
                    type: boolean
                type: object
              slack:
                description: The Slack workspace for `slackSend`.
                nullable: true
                properties:
                  channel:
                    description: The channel when a step names none.
                    nullable: true
                    type: string
                  secretName:
                    description: A Secret in the controller namespace with a bot's `token`.
                    type: string
                  url:
                    description: The base of Slack's Web API. Defaults to `https://slack.com/api`.
                    nullable: true
                    type: string
                required:
                - secretName
                type: object
              smtp:
                description: The mail server for `mail` and `emailext`.
                nullable: true
                properties:
                  from:
                    description: The sender when a step names none.
                    type: string
                  secretName:
                    description: A Secret in the controller namespace with `username` and `password`.
                    nullable: true
                    type: string
                  url:
                    description: "`smtps://host`, `smtp://host:587?tls=required` for STARTTLS, or `smtp://host:25` for no encryption."
                    type: string
                required:
                - from
                - url
                type: object
              warmPods:
                description: >-
                  How many pods to keep started for the next builds, of the kinds that builds
                  have used. They take quota. Defaults to 0.
                format: int32
                nullable: true
                type: integer
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the controller reports.
            nullable: true
            properties:
              conditions:
                description: "`Ready` says whether the settings are in force."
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: Team
        type: object
    served: true
    storage: true
    subresources:
      status: {}
