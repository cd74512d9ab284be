# Generated from crates/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: accesstokens.bailey.ci
spec:
  group: bailey.ci
  names:
    kind: AccessToken
    plural: accesstokens
    singular: accesstoken
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.identity.user
      name: User
      type: string
    - jsonPath: .spec.expiresAt
      name: Expires
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A login token for an instance's controller, named by the token's SHA-256 in hex.
        properties:
          spec:
            properties:
              expiresAt:
                description: When the token stops working.
                format: date-time
                type: string
              identity:
                description: Who made the token. The webhook stamps it.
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
            required:
            - expiresAt
            type: object
        required:
        - spec
        title: AccessToken
        type: object
    served: true
    storage: true
