// Lays a team's, a service's and an environment's settings over the defaults, for 200 services in 3 environments.

Map merge(Map base, Map overrides) {
    def merged = new LinkedHashMap(base)
    overrides.each { key, value ->
        if (value instanceof Map && merged[key] instanceof Map) {
            merged[key] = merge(merged[key], value)
        } else if (value instanceof List && merged[key] instanceof List) {
            merged[key] = (merged[key] + value).unique()
        } else if (value != null) {
            merged[key] = value
        }
    }
    merged
}

Map toProperties(Map config, String prefix = '') {
    config.collectEntries { key, value ->
        value instanceof Map ? toProperties(value, "${prefix}${key}.") : [(prefix + key): value]
    }
}

def defaults = [
    build : [tool: 'maven', jdk: 17, goals: ['clean', 'verify'], cache: [enabled: true, paths: ['.m2']]],
    test  : [retries: 0, coverage: [lines: 80, branches: 60]],
    deploy: [replicas: 1, resources: [requests: [cpu: '100m', memory: '128Mi'], limits: [memory: '512Mi']]],
    notify: [channels: ['#builds'], onSuccess: false],
]
def environments = [
    dev    : [test: [coverage: [lines: 0]]],
    staging: [deploy: [replicas: 2], notify: [channels: ['#qa']]],
    prod   : [deploy: [replicas: 4, resources: [requests: [cpu: '1']]], notify: [channels: ['#ops', '#builds']]],
]

def resolved = [:]
for (int i = 0; i < 200; i++) {
    def team = [notify: [channels: ['#team-' + i % 12]], test: [retries: i % 3]]
    def service = [
        build : [tool: i % 4 == 0 ? 'gradle' : null, goals: ['verify', 'deploy']],
        deploy: [port: 8000 + i, resources: [limits: [memory: "${256 * (1 + i % 8)}Mi"]]],
    ]
    environments.each { name, environment ->
        def config = [team, service, environment].inject(defaults) { merged, layer -> merge(merged, layer) }
        resolved["service-${i}/${name}".toString()] = toProperties(config)
    }
}

def replicas = resolved.values().sum { it['deploy.replicas'] }
println "${resolved.size()} configurations, ${replicas} replicas, hash ${resolved.toString().hashCode()}"
