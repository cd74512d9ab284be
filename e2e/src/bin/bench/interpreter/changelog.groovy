// Reads a `git log` of 1,000 conventional commits, and writes the release notes.

String gitLog(int count) {
    def types = ['feat', 'fix', 'fix', 'chore', 'docs', 'perf', 'refactor']
    def scopes = ['(api)', '(ui)', '', '(build)', '(auth)']
    def subjects = ['handle empty responses', 'retry the upload  on timeouts', 'drop the old endpoint.']
    (1..count).collect { i ->
        def subject = i % 11 == 0 ? "Merge pull request #${i} from topic-${i}" :
            "${types[i % 7]}${scopes[i % 5]}${i % 97 == 0 ? '!' : ''}: ${subjects[i % 3]} SHOP-${i * 13 % 700} (#${i})"
        "${Integer.toHexString(0x1000000 + i * 104729)}|Dev ${i % 40} <dev${i % 40}@example.com>|${subject}"
    }.join('\n')
}

Map parseCommit(String line) {
    def (hash, author, subject) = line.tokenize('|')
    def header = subject =~ /^(\w+)(?:\(([\w-]+)\))?(!)?: (.+)$/
    if (subject ==~ /Merge (pull request|branch) .*/ || !header.find()) {
        return null
    }
    [
        hash    : hash.take(7),
        email   : (author =~ /<([^>]+)>/)[0][1],
        type    : header.group(1),
        scope   : header.group(2) ?: 'general',
        breaking: header.group(3) != null,
        tickets : subject.findAll(/\b[A-Z]{2,}-\d+\b/),
        text    : header.group(4).replaceAll(/\s+/, ' ').replaceAll(/\(#(\d+)\)/) { all, id -> "([#${id}](pull/${id}))" },
    ]
}

def commits = gitLog(1000).readLines().collect { parseCommit(it) }.findAll()
def notes = []
[feat: 'Features', fix: 'Bug fixes', perf: 'Performance'].each { type, title ->
    notes << "## ${title}"
    commits.findAll { it.type == type }.sort { it.scope }.each { commit ->
        notes << "- **${commit.scope}:** ${commit.text.capitalize()} ${commit.hash}"
    }
}

def bump = commits.any { it.breaking } ? 'major' : commits.any { it.type == 'feat' } ? 'minor' : 'patch'
def tickets = commits.collectMany { it.tickets }.toSet()
def authors = commits*.email.unique()
println "${bump}, ${tickets.size()} tickets, ${authors.size()} authors, hash ${notes.join('\n').hashCode()}"
