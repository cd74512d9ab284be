// Sums up 4,000 test results by package, and compares them with those of the build before.

List<Map> results(int build) {
    (0..<4000).collect { i ->
        def status = i % 53 == 0 ? 'SKIPPED' : (i % 211 == 0 || (i + build) % 89 == 0) ? 'FAILED' : 'PASSED'
        [
            className: "com.example.part${i.intdiv(160)}.Feature${i.intdiv(10)}Test".toString(),
            name     : 'case' + i % 10,
            status   : status,
            millis   : (i * 7919 + build * 31) % 2500,
        ]
    }
}

String idOf(Map test) {
    test.className + '#' + test.name
}

Map summarize(List<Map> tests) {
    def counts = tests.countBy { it.status }
    def times = tests*.millis.sort()
    [
        failed : counts.FAILED ?: 0,
        skipped: counts.SKIPPED ?: 0,
        percent: ((counts.PASSED ?: 0) * 100 / tests.size()) as int,
        seconds: times.sum() / 1000,
        p95    : times[(times.size() * 0.95) as int],
    ]
}

def current = results(412)
def before = results(411).collectEntries { [(idOf(it)): it.status] }

def packages = current
    .groupBy { it.className.substring(0, it.className.lastIndexOf('.')) }
    .collectEntries { name, tests -> [name, summarize(tests)] }
def regressions = current.findAll { it.status == 'FAILED' && before[idOf(it)] == 'PASSED' }
def fixed = current.count { it.status == 'PASSED' && before[idOf(it)] == 'FAILED' }
def slowest = current.sort(false) { a, b -> b.millis <=> a.millis }.take(10).collect { idOf(it) }
println "${regressions.size()} regressions, ${fixed} fixed, hash ${[packages, slowest].toString().hashCode()}"
