// Splits 2,000 test classes into 16 shards of about the same length, by the times of the last build.

class Shard implements Serializable {
    int index
    long millis = 0
    List<String> tests = []

    void add(String test, long duration) {
        tests << test
        millis += duration
    }
}

Map<String, Long> parseTimes(String csv) {
    def times = [:]
    for (String line : csv.split('\n')) {
        def fields = line.split(',')
        times[fields[0].trim()] = fields[1].trim().toLong()
    }
    times
}

List<Shard> balance(List<String> tests, Map<String, Long> times, int count) {
    // A test that is new is taken to be an average one.
    long average = times.values().sum().intdiv(times.size())
    def longestFirst = tests.collect { [name: it, millis: times[it] ?: average] }.sort { -it.millis }
    def shards = (0..<count).collect { new Shard(index: it) }
    for (test in longestFirst) {
        def lightest = shards[0]
        for (int i = 1; i < shards.size(); i++) {
            if (shards[i].millis < lightest.millis) {
                lightest = shards[i]
            }
        }
        lightest.add(test.name, test.millis)
    }
    shards
}

def tests = (0..<2000).collect { "com.example.part${it % 40}.Feature${it}Test".toString() }
def lines = []
tests.eachWithIndex { test, i ->
    if (i % 25 != 0) {
        lines << "${test}, ${(i * 7919 % 3000 + 20) * (i % 67 == 0 ? 40 : 1)}"
    }
}

def shards = balance(tests, parseTimes(lines.join('\n')), 16)
def includes = shards.collect { shard -> shard.tests.collect { it.replace('.', '/') + '.java' }.join(',') }
println "${shards*.millis.min()} to ${shards*.millis.max()} ms, hash ${includes.join('\n').hashCode()}"
