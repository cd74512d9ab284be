// Renders 1,500 findings of a linter as an HTML mail and as a table of plain text.

String escape(String text) {
    text.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;').replace('"', '&quot;')
}

String abbreviate(String text, int width) {
    text.length() <= width ? text : text.substring(0, width - 3) + '...'
}

String html(String title, List<Map> findings) {
    def colours = [error: '#d33', warning: '#e90', info: '#39c']
    def page = new StringBuilder("<h1>${escape(title)}</h1>\n<table>\n")
    findings.eachWithIndex { finding, index ->
        page << """\
            <tr class="${index % 2 ? 'odd' : 'even'}">
              <td style="color: ${colours[finding.severity]}">${finding.severity.capitalize()}</td>
              <td><a href="blob/main/${finding.file}#L${finding.line}">${finding.file.tokenize('/').last()}</a></td>
              <td>${escape(finding.message)}</td>
            </tr>
            """.stripIndent()
    }
    page.append('</table>\n').toString()
}

String plain(List<Map> findings) {
    int width = findings.collect { it.file.length() }.max()
    def table = new StringBuilder('-' * (width + 56)).append('\n')
    for (finding in findings) {
        table.append(finding.severity.toUpperCase().padRight(8)).append(finding.file.padRight(width))
        table.append(String.format(' %5d  %s', finding.line, abbreviate(finding.message, 40))).append('\n')
    }
    table.toString()
}

def messages = ['Use List<String> instead of a raw type', 'The literal "id" appears 4 times', 'a && b is always true here, so the branch is dead']
def findings = (1..1500).collect { i ->
    [severity: ['error', 'warning', 'warning', 'info'][i % 4], file: "src/main/java/part${i % 25}/Type${i % 310}.java".toString(),
     line: i * 31 % 900 + 1, message: messages[i % 3]]
}

def mail = html('Findings of <shop> #412', findings)
def text = plain(findings)
println "${mail.length()} and ${text.length()} characters, hash ${(mail + text).hashCode()}"
