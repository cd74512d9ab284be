// Maps 500 changed files to a monorepo's 150 modules, adds those that depend on them, and orders the builds in waves.

Map ownerOf(String file, List<Map> modules) {
    modules.findAll { file.startsWith(it.path + '/') }.max { it.path.length() }
}

Set<String> withDependents(Collection<String> changed, List<Map> modules) {
    def dependents = [:]
    modules.each { module ->
        module.needs.each { dependents.get(it, []) << module.name }
    }
    def affected = new LinkedHashSet(changed)
    def queue = new ArrayList(affected)
    while (!queue.isEmpty()) {
        for (dependent in dependents.get(queue.remove(0), [])) {
            if (affected.add(dependent)) {
                queue << dependent
            }
        }
    }
    affected
}

List<List<String>> inWaves(List<Map> modules) {
    def waves = []
    def left = modules
    while (left) {
        def waiting = left*.name as Set
        def (ready, blocked) = left.split { module -> module.needs.every { !waiting.contains(it) } }
        assert ready: "a cycle among ${waiting}"
        waves << ready*.name.sort()
        left = blocked
    }
    waves
}

def modules = (0..<150).collect { i ->
    def needs = i == 0 ? [] : [i.intdiv(2), i.intdiv(3), i * 7 % 31 % i].unique().collect { 'module-' + it }
    [name: 'module-' + i, path: (i < 30 ? 'libraries' : 'services') + '/module-' + i, needs: needs]
}
def files = (0..<500).collect { i ->
    def folder = i % 20 == 0 ? 'docs' : modules[12 + i * 13 % 40 * 3].path
    "${folder}/src/main/File${i}.${i % 9 ? 'java' : 'md'}".toString()
}

def changed = files.findAll { !it.endsWith('.md') }.findResults { ownerOf(it, modules)?.name }.unique()
def affected = withDependents(changed, modules)
def waves = inWaves(modules.findAll { it.name in affected })
println "${changed.size()} changed, ${affected.size()} affected, ${waves.size()} waves, hash ${waves.toString().hashCode()}"
