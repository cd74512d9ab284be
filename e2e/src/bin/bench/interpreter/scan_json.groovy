// Reads an image scanner's JSON report of 1,000 vulnerabilities, applies a policy, and writes a summary as JSON.

import groovy.json.JsonOutput
import groovy.json.JsonSlurper

String scannerReport() {
    def results = (0..<20).collect { image ->
        def vulnerabilities = (0..<50).collect { index ->
            int n = image * 50 + index
            [
                id      : "CVE-${2019 + n % 6}-${1000 + n * 37 % 400}",
                artifact: [name: "lib${n % 83}", installed: "1.${n % 9}.0", fixed: n % 3 ? "1.${n % 9}.4" : null],
                severity: ['LOW', 'MEDIUM', 'MEDIUM', 'HIGH', 'LOW', 'HIGH', 'CRITICAL'][n % 7],
                score   : (n * 17 % 90 + 10) / 10,
                title   : "A crafted \"Range\" header makes lib${n % 83} read out of bounds",
                links   : ["https://example.com/advisories/${n}", "https://example.com/commits/${n * 7}"],
            ]
        }
        [target: "shop/service-${image}:1.4", vulnerabilities: vulnerabilities]
    }
    JsonOutput.toJson([schema: 2, results: results])
}

boolean blocks(Map vulnerability, Map policy) {
    vulnerability.artifact?.fixed && !(vulnerability.id in policy.accepted) &&
        (vulnerability.severity in policy.severities || vulnerability.score >= policy.score)
}

def policy = [severities: ['HIGH', 'CRITICAL'], score: 9.0, accepted: (0..<30).collect { 'CVE-2022-' + (1000 + it * 11) }]
def report = new JsonSlurper().parseText(scannerReport())
def summary = report.results.collect { result ->
    def blocking = result.vulnerabilities.findAll { blocks(it, policy) }
    [
        image   : result.target,
        worst   : result.vulnerabilities*.score.max(),
        upgrades: blocking.collect { [id: it.id, name: it.artifact.name, to: it.artifact.fixed] },
    ]
}

def written = JsonOutput.prettyPrint(JsonOutput.toJson(summary))
println "${summary.sum { it.upgrades.size() }} upgrades, ${written.length()} characters, hash ${written.hashCode()}"
