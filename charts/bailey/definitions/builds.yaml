# Generated from crates/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: builds.bailey.ci
spec:
  group: bailey.ci
  names:
    categories:
    - bailey
    kind: Build
    plural: builds
    singular: build
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.pipeline
      name: Pipeline
      type: string
    - jsonPath: .spec.branch
      name: Branch
      type: string
    - jsonPath: .status.number
      name: Number
      type: integer
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.result
      name: Result
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One run of a Pipeline, or of a one-off script.
        properties:
          spec:
            properties:
              abort:
                description: Set it to stop the build. It cannot be unset.
                type: boolean
              answers:
                description: Answers to the build's inputs. They can only be added to.
                items:
                  description: An answer to an `input` step.
                  properties:
                    by:
                      description: Who answered. The webhook stamps it.
                      nullable: true
                      properties:
                        groups:
                          description: The user's groups at the time.
                          items:
                            type: string
                          type: array
                        user:
                          description: The user name.
                          type: string
                      required:
                      - user
                      type: object
                    input:
                      description: The id of the input, from `status.inputs`.
                      type: string
                    parameters:
                      additionalProperties:
                        type: string
                      description: Values for the input's parameters. The webhook seals a password.
                      type: object
                    proceed:
                      description: True lets the build go on; false aborts it.
                      type: boolean
                  required:
                  - input
                  - proceed
                  type: object
                type: array
              branch:
                description: "For a multibranch Pipeline: a name from its `status.branches`."
                nullable: true
                type: string
              parameters:
                additionalProperties:
                  type: string
                description: >-
                  Values for declared parameters. The webhook seals a password, so that only the
                  controller can read it.
                type: object
              pipeline:
                description: >-
                  The Pipeline to run. Set this or `script`, or neither to restart or replay a
                  one-off build.
                nullable: true
                type: string
              replay:
                description: >-
                  Runs an earlier build again with edits, and posts no commit status. Only job
                  admins may set it.
                nullable: true
                properties:
                  build:
                    description: The number of a finished build of the same Pipeline and branch.
                    format: int64
                    type: integer
                  libraryFiles:
                    additionalProperties:
                      type: string
                    description: >-
                      Files to run in place of its libraries' own, by `LIBRARY/PATH`, such as
                      `shared/vars/deploy.groovy`.
                    type: object
                  script:
                    description: The Jenkinsfile to run in place of that build's.
                    nullable: true
                    type: string
                required:
                - build
                type: object
              restart:
                description: >-
                  Runs an earlier build again from one of its stages, with its commits,
                  Jenkinsfile, libraries and parameters.
                nullable: true
                properties:
                  build:
                    description: The number of a finished build of the same Pipeline and branch.
                    format: int64
                    type: integer
                  stage:
                    description: The top-level stage to start at.
                    type: string
                required:
                - build
                - stage
                type: object
              script:
                description: A Jenkinsfile to run once. Only job admins may set it.
                nullable: true
                type: string
            type: object
          status:
            nullable: true
            properties:
              commit:
                description: The commit that the Jenkinsfile was read from.
                nullable: true
                type: string
              completionTime:
                description: When the build finished.
                format: date-time
                nullable: true
                type: string
              conditions:
                description: "`Finished` turns true with any result; `Succeeded` then says whether it is SUCCESS."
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
              description:
                description: The description that the Jenkinsfile gave the build.
                nullable: true
                type: string
              displayName:
                description: The name that the Jenkinsfile gave the build.
                nullable: true
                type: string
              executors:
                description: >-
                  The executors used, such as `Executor/maven`, `ClusterExecutor/default` or
                  `Fallback`.
                items:
                  type: string
                type: array
              inputs:
                description: The inputs that wait for an answer.
                items:
                  description: An `input` step that waits for an answer.
                  properties:
                    id:
                      description: What to put in the answer's `input`. It is unique within the build.
                      type: string
                    message:
                      description: The question.
                      type: string
                    ok:
                      description: The caption for proceeding.
                      nullable: true
                      type: string
                    parameters:
                      description: The values that it asks for.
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
                    submitters:
                      description: The users and groups that may answer. If empty, anyone who may start builds.
                      items:
                        type: string
                      type: array
                  required:
                  - id
                  - message
                  type: object
                type: array
              message:
                description: What the build waits for, or why it did not succeed.
                nullable: true
                type: string
              number:
                description: >-
                  Counts up within the Pipeline and never repeats. One-off scripts share one
                  count.
                format: int64
                nullable: true
                type: integer
              parameters:
                description: Every parameter that the build runs with, defaults included.
                items:
                  description: A parameter as a build had it.
                  properties:
                    name:
                      description: The parameter's name.
                      type: string
                    type:
                      default: String
                      description: Its kind when the build ran.
                      enum:
                      - String
                      - Text
                      - Boolean
                      - Choice
                      - Password
                      type: string
                    value:
                      description: |-
                        Its value, sealed if it is a password or holds a credential. Absent if it was too large to keep, or was sealed
                        and has been through a backup.
                      nullable: true
                      type: string
                  required:
                  - name
                  type: object
                type: array
              phase:
                default: Queued
                description: How far the build has come.
                enum:
                - Queued
                - Running
                - Finished
                type: string
              result:
                description: The result, once the build has finished.
                enum:
                - SUCCESS
                - UNSTABLE
                - FAILURE
                - NOT_BUILT
                - ABORTED
                type: string
              startTime:
                description: When the build left the queue.
                format: date-time
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: Build
        type: object
    selectableFields:
    - jsonPath: .spec.pipeline
    served: true
    storage: true
    subresources:
      status: {}
