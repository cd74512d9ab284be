// Sorts a repository's 1,000 tags as semantic versions, and finds the latest release of each line.

class Version implements Comparable<Version>, Serializable {
    int major
    int minor
    int patch
    List<String> preRelease

    static Version parse(String tag) {
        def match = tag =~ /^v?(\d+)\.(\d+)\.(\d+)(?:-([0-9A-Za-z.]+))?$/
        if (!match.matches()) {
            return null
        }
        new Version(major: match.group(1) as int, minor: match.group(2) as int, patch: match.group(3) as int,
            preRelease: match.group(4)?.tokenize('.') ?: [])
    }

    int compareTo(Version other) {
        major <=> other.major ?: minor <=> other.minor ?: patch <=> other.patch ?: comparePreRelease(other.preRelease)
    }

    int comparePreRelease(List<String> theirs) {
        if (!preRelease || !theirs) {
            return theirs.size() <=> preRelease.size()
        }
        for (int i = 0; i < Math.min(preRelease.size(), theirs.size()); i++) {
            String left = preRelease[i]
            String right = theirs[i]
            int order = left.isInteger() && right.isInteger() ? left.toInteger() <=> right.toInteger() : left <=> right
            if (order != 0) {
                return order
            }
        }
        preRelease.size() <=> theirs.size()
    }

    String toString() {
        "${major}.${minor}.${patch}" + (preRelease ? '-' + preRelease.join('.') : '')
    }
}

def tags = (0..<1000).collect { i ->
    int n = i * 7919 % 1000
    def suffix = ['', '-rc.2', '-rc.10', '-beta.1'][n % 4]
    i % 37 == 0 ? "nightly-${n}" : "v${n.intdiv(240)}.${n.intdiv(20) % 12}.${n.intdiv(4) % 5}${suffix}"
}

def versions = tags.collect { Version.parse(it) }.findAll { it != null }.sort()
def releases = versions.findAll { !it.preRelease }
def latest = releases.groupBy { "${it.major}.${it.minor}".toString() }.collect { line, members -> members.max() }
def floor = Version.parse('3.6.0')
def supported = latest.count { it >= floor }
println "${versions.size()} versions, newest ${versions.last()}, ${supported} supported, hash ${versions.join(' ').hashCode()}"
