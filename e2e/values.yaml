# The chart's values for the demo and the cluster tests. `make up` adds the image.
operators:
  - name: bailey-operator
    admins: [{kind: Group, name: operator-admins}]
  # The tests install these two themselves, as operator admins.
  - name: bailey-second
    admins: [{kind: Group, name: operator-admins}]
  - name: bailey-prepared
    admins: [{kind: Group, name: operator-admins}]
    prepared: true
  # Each of these serves one test of availability or upgrades.
  - {name: bailey-failover, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-cut-off, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-rolling, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-halting, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-sleepy, admins: [{kind: Group, name: operator-admins}]}
  # And these, the tests of the chart's values.
  - {name: bailey-defaults, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-firewall, admins: [{kind: Group, name: operator-admins}]}
  # And these, the tests of network policies and of other clusters' controllers.
  - {name: bailey-walls, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-judged, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-eks, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-autopilot, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-aks, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-openshift, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-karpenter, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-istio, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-kyverno, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-external-secrets, admins: [{kind: Group, name: operator-admins}]}
  - {name: bailey-argo, admins: [{kind: Group, name: operator-admins}]}
  # Never installed: the tests act with its account.
  - name: bailey-idle

ceilings:
  # The local cluster enforces no NetworkPolicy, except in the test of that.
  allowUnenforcedNetworkPolicy: true
  runtimeClasses: [e2e-*]
  priorityClasses: [e2e-*]
  tolerations: [{key: e2e, operator: Exists}]
  namespaceLabels: [cost-center]
  ingress:
    domain: ci.example.test
