// Expands five axes into 720 cells, drops the excluded ones, and makes a branch for `parallel` of each that is left.

List<Map> expand(Map<String, List> axes) {
    axes.inject([[:]]) { cells, axis ->
        cells.collectMany { cell -> axis.value.collect { value -> cell + [(axis.key): value] } }
    }
}

boolean matches(Map cell, Map rule) {
    rule.every { axis, wanted -> wanted instanceof List ? cell[axis] in wanted : cell[axis] == wanted }
}

String labelFor(Map cell) {
    switch (cell.os) {
        case 'windows':
            return 'windows && docker'
        case ~/macos.*/:
            return "mac && ${cell.arch}"
        default:
            return "linux && ${cell.arch}"
    }
}

def axes = [
    os      : ['ubuntu', 'alpine', 'rhel', 'windows', 'macos-14'],
    arch    : ['amd64', 'arm64', 's390x'],
    jdk     : [8, 11, 17, 21],
    database: ['postgres', 'mysql', 'oracle', 'h2'],
    suite   : ['unit', 'integration', 'upgrade'],
]
def excludes = [
    [os: ['windows', 'macos-14', 'alpine'], arch: 's390x'],
    [os: 'windows', arch: 'arm64'],
    [database: 'oracle', arch: ['arm64', 's390x']],
    [database: 'h2', suite: 'upgrade'],
    [os: 'macos-14', jdk: 8],
]

def branches = [:]
expand(axes).findAll { cell -> !excludes.any { matches(cell, it) } }.each { cell ->
    branches[cell.values().join('-')] = {
        def variables = cell.collect { axis, value -> "${axis.toUpperCase()}=${value}" }
        [label: labelFor(cell), command: "env ${variables.join(' ')} ./mvnw -P${cell.suite} verify"]
    }
}

def plans = branches.collect { name, branch -> branch() }
println "${plans.size()} branches on ${plans.countBy { it.label }.size()} labels, hash ${plans*.command.join('\n').hashCode()}"
