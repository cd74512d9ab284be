# Generated from crates/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: pipelines.bailey.ci
spec:
  group: bailey.ci
  names:
    categories:
    - bailey
    kind: Pipeline
    plural: pipelines
    singular: pipeline
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.lastBuild.number
      name: Last
      type: integer
    - jsonPath: .status.lastBuild.result
      name: Result
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: "A job: a Jenkinsfile, given inline or read from Git."
        properties:
          spec:
            properties:
              caches:
                description: >-
                  Folders that its builds keep between them, for dependencies. Needs the native
                  engine.
                items:
                  description: A volume that holds what builds download.
                  properties:
                    copies:
                      description: >-
                        How many pods can have a copy at once; the next gets an empty folder. Defaults
                        to 3.
                      format: int32
                      nullable: true
                      type: integer
                    name:
                      description: Its name within the Pipeline. A new name, size or class starts an empty cache.
                      type: string
                    path:
                      description: Where a pod's containers find it, such as `/root/.m2`.
                      type: string
                    size:
                      description: The size of each copy. Defaults to 5Gi.
                      nullable: true
                      x-kubernetes-int-or-string: true
                    storageClassName:
                      description: Defaults to the cluster's default class.
                      nullable: true
                      type: string
                  required:
                  - name
                  - path
                  type: object
                type: array
              description:
                description: What the pipeline is for.
                nullable: true
                type: string
              disableConcurrentBuilds:
                description: Makes its builds take turns, as the option of this name does in a Jenkinsfile.
                type: boolean
              disabled:
                description: Starts no new builds.
                type: boolean
              forge:
                description: The service that hosts `git`.
                nullable: true
                properties:
                  apiUrl:
                    description: >-
                      The base of its API, such as `https://git.example.com/api/v4`. Defaults to the
                      usual place on the repository's host.
                    nullable: true
                    type: string
                  checkName:
                    description: >-
                      Builds report as `bailey/NAME`. Defaults to the name of the Pipeline, or of its
                      Organization.
                    nullable: true
                    type: string
                  commitStatus:
                    description: Whether builds report to their commit. Defaults to true.
                    nullable: true
                    type: boolean
                  credentialsId:
                    description: >-
                      A GitHub App, or a credential whose text or password is an API token. Defaults
                      to the repository's credential.
                    nullable: true
                    type: string
                  type:
                    description: Which service it is.
                    enum:
                    - GitHub
                    - GitLab
                    - Gitea
                    - BitbucketCloud
                    - BitbucketDataCenter
                    type: string
                required:
                - type
                type: object
              fullName:
                description: |-
                  Its name as Jenkins would have it, with folders, spaces and capitals: `Payments/Deploy API`. This is
                  `JOB_NAME`, and what the `build` step and the Jenkins API call it. Defaults to the Pipeline's own name.
                nullable: true
                type: string
              git:
                description: Where to read the Jenkinsfile. Set this or `script`.
                nullable: true
                properties:
                  branch:
                    description: >-
                      The branch to build, or a full name such as `refs/tags/v1`. Defaults to the
                      repository's default branch.
                    nullable: true
                    type: string
                  credentialsId:
                    description: The credential to read the repository with.
                    nullable: true
                    type: string
                  path:
                    description: The Jenkinsfile's path in the repository. Defaults to `Jenkinsfile`.
                    nullable: true
                    type: string
                  url:
                    description: >-
                      The repository, as an `https://`, `http://` or `ssh://` URL, or as
                      `user@host:path`.
                    type: string
                required:
                - url
                type: object
              multibranch:
                description: Builds every branch of `git`, in place of one.
                nullable: true
                properties:
                  branches:
                    description: >-
                      Patterns of the branches to build; `*` stops at a slash and `**` does not.
                      Defaults to all.
                    items:
                      type: string
                    nullable: true
                    type: array
                  nextBuildNumbers:
                    additionalProperties:
                      format: int32
                      type: integer
                    description: >-
                      The least number that the next build of a branch, tag or pull request gets, by
                      its name.
                    type: object
                  pullRequestStrategy:
                    description: >-
                      Whether a pull request is built as its merge with the target, which is the
                      default, or as it is.
                    enum:
                    - Merge
                    - Head
                    type: string
                  pullRequests:
                    description: >-
                      Whether to build pull requests, which needs `forge`. Defaults to true when that
                      is set.
                    nullable: true
                    type: boolean
                  rebuildWhenTargetMoves:
                    description: >-
                      Builds each pull request again when its target has a new commit. Needs the
                      strategy `Merge`.
                    type: boolean
                  skipBranchesWithPullRequests:
                    description: Builds no branch while it has an open pull request, except the default branch.
                    type: boolean
                  tags:
                    description: Patterns of the tags to build. Defaults to none.
                    items:
                      type: string
                    type: array
                  trustForks:
                    description: >-
                      Lets a fork's pull request run its own Jenkinsfile, with credentials. Anyone
                      who can open one can then take them.
                    type: boolean
                type: object
              nextBuildNumber:
                description: |-
                  The least number that the next build gets, to carry on the numbering of a job from elsewhere.
                  Branches have `multibranch.nextBuildNumbers`.
                format: int32
                nullable: true
                type: integer
              parameters:
                description: Parameters besides those that the Jenkinsfile declares.
                items:
                  description: A value that whoever starts a build may set.
                  properties:
                    choices:
                      description: The allowed values of a choice.
                      items:
                        type: string
                      type: array
                    computed:
                      description: "In a status: only a run of the Jenkinsfile can tell its default and choices."
                      type: boolean
                    default:
                      description: The value when none is given. For a choice it is otherwise the first.
                      nullable: true
                      type: string
                    description:
                      description: Help for whoever sets it.
                      nullable: true
                      type: string
                    name:
                      description: The name, which is also that of its environment variable.
                      type: string
                    trim:
                      description: Strips white space from both ends of a String's value.
                      type: boolean
                    type:
                      default: String
                      description: What kind of value it takes.
                      enum:
                      - String
                      - Text
                      - Boolean
                      - Choice
                      - Password
                      type: string
                  required:
                  - name
                  type: object
                type: array
              publicBadge:
                description: Shows the status badge without a login, as a README needs.
                type: boolean
              retention:
                description: >-
                  How much history to keep. Overrides the Jenkinsfile's `buildDiscarder` and the
                  Team.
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
              script:
                description: The Jenkinsfile's text. Set this or `git`.
                nullable: true
                type: string
              starters:
                description: |-
                  Who may start its builds, in any way but through its own triggers. Defaults to every member and every Pipeline.
                  Needs the native engine.
                items:
                  description: Someone who may start a Pipeline, or a Pipeline whose `build` steps may.
                  properties:
                    kind:
                      description: What `name` names.
                      enum:
                      - User
                      - Group
                      - ServiceAccount
                      - Pipeline
                      type: string
                    name:
                      description: >-
                        The name that the API server knows it by. For a Pipeline it is a pattern of
                        `NAME` or `NAME/BRANCH`.
                      type: string
                    namespace:
                      description: A service account's namespace.
                      nullable: true
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                nullable: true
                type: array
              triggers:
                description: Triggers besides the Jenkinsfile's. Of two of a kind, this one counts.
                nullable: true
                properties:
                  cron:
                    description: Builds on a schedule in Jenkins's syntax, with `H` and `TZ=`.
                    nullable: true
                    type: string
                  hookCredentialsId:
                    description: The secret text credential that hooks must prove. Defaults to `git-hook`.
                    nullable: true
                    type: string
                  ignorePaths:
                    description: Patterns of files whose changes start no build.
                    items:
                      type: string
                    type: array
                  ignorePostCommitHooks:
                    description: Makes `pollSCM` keep to its schedule, whatever hooks come.
                    type: boolean
                  paths:
                    description: >-
                      Patterns of files. A new commit is built only if one of them has changed; `*`
                      stops at a slash and `**` does not.
                    items:
                      type: string
                    type: array
                  pollSCM:
                    description: Looks for new commits on a schedule. If empty, only when a hook asks.
                    nullable: true
                    type: string
                  push:
                    description: Looks for new commits when a hook from the Git server asks.
                    type: boolean
                  upstream:
                    description: Builds after other pipelines.
                    nullable: true
                    properties:
                      pipelines:
                        description: The pipelines to follow; a branch is `PIPELINE/BRANCH`.
                        items:
                          type: string
                        type: array
                      threshold:
                        description: The worst result that still starts a build. Defaults to SUCCESS.
                        enum:
                        - SUCCESS
                        - UNSTABLE
                        - FAILURE
                        - NOT_BUILT
                        - ABORTED
                        type: string
                    required:
                    - pipelines
                    type: object
                type: object
            type: object
          status:
            nullable: true
            properties:
              branches:
                description: What a multibranch Pipeline has found.
                items:
                  description: A branch, tag or pull request that a multibranch Pipeline builds.
                  properties:
                    lastBuild:
                      description: Its latest build that has finished.
                      nullable: true
                      properties:
                        number:
                          description: Its number.
                          format: int64
                          type: integer
                        result:
                          description: Its result.
                          enum:
                          - SUCCESS
                          - UNSTABLE
                          - FAILURE
                          - NOT_BUILT
                          - ABORTED
                          type: string
                      required:
                      - number
                      - result
                      type: object
                    name:
                      description: What to put in a Build's `spec.branch`; `PR-7` for a pull request.
                      type: string
                    title:
                      description: A pull request's title.
                      nullable: true
                      type: string
                    type:
                      description: What it is.
                      enum:
                      - Branch
                      - PullRequest
                      - Tag
                      type: string
                  required:
                  - name
                  - type
                  type: object
                type: array
              conditions:
                description: "`Ready` says whether the Jenkinsfile could be read and can run."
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
              defaultBranch:
                description: The repository's default branch, if a multibranch Pipeline builds several.
                nullable: true
                type: string
              lastBuild:
                description: The latest build that has finished.
                nullable: true
                properties:
                  number:
                    description: Its number.
                    format: int64
                    type: integer
                  result:
                    description: Its result.
                    enum:
                    - SUCCESS
                    - UNSTABLE
                    - FAILURE
                    - NOT_BUILT
                    - ABORTED
                    type: string
                required:
                - number
                - result
                type: object
              parameters:
                description: The parameters that the Jenkinsfile declared when it was last read or run.
                items:
                  description: A value that whoever starts a build may set.
                  properties:
                    choices:
                      description: The allowed values of a choice.
                      items:
                        type: string
                      type: array
                    computed:
                      description: "In a status: only a run of the Jenkinsfile can tell its default and choices."
                      type: boolean
                    default:
                      description: The value when none is given. For a choice it is otherwise the first.
                      nullable: true
                      type: string
                    description:
                      description: Help for whoever sets it.
                      nullable: true
                      type: string
                    name:
                      description: The name, which is also that of its environment variable.
                      type: string
                    trim:
                      description: Strips white space from both ends of a String's value.
                      type: boolean
                    type:
                      default: String
                      description: What kind of value it takes.
                      enum:
                      - String
                      - Text
                      - Boolean
                      - Choice
                      - Password
                      type: string
                  required:
                  - name
                  type: object
                type: array
            type: object
        required:
        - spec
        title: Pipeline
        type: object
    served: true
    storage: true
    subresources:
      status: {}
