//! Work on large collections and texts grows no faster than they do. The limit on operations is the measure.

use bailey_pipeline::{BuildResult, Limits, LocalSettings};

const PRELUDE: &str = r"
    class Id { def n; boolean equals(other) { n == other.n }; int hashCode() { n } }
    def n = 5000, numbers = (1..n).toList(), text = 'name=some-package-with-a-long-name version=0.1\n' * n
";

#[tokio::test]
async fn nothing_that_is_linear_in_groovy_is_quadratic_here() {
    // Each takes some tens of operations for each of its 5,000 items.
    let limits = Limits { operations: 400_000, ..Limits::default() };
    for code in [
        "def s = [] as Set; numbers.each { s << it; s.add([it]) }; assert numbers.every { it in s && s.contains([it]) }",
        "def s = numbers.collect { new Id(n: it) } as Set; assert s.size() == n && s.contains(new Id(n: 1))",
        "def s = numbers as Set; numbers.each { s.remove(it) }; assert !s",
        "def s = numbers as Set, taken = []; while (s) { taken << s.first(); s.remove(taken.last()) }; assert taken == numbers",
        "def m = new TreeMap(); numbers.each { m[-it] = it }; assert m.firstKey() == -n",
        "def m = numbers.collectEntries { [it, it] }; numbers.each { assert m.keySet().contains(it); m.remove(it) }",
        "assert (numbers + numbers).unique() == numbers && numbers.collect { [it] }.unique().size() == n",
        "assert numbers - numbers == [] && numbers.intersect(numbers) == numbers && numbers.containsAll(numbers)",
        "assert (numbers as Set) == (numbers.reverse() as Set) && numbers.removeAll(numbers.clone())",
        "while (numbers) { assert numbers.first() <= numbers.last() && numbers[0..0] == numbers.take(1); numbers.remove(0) }",
        "for (int i = 0; i < n && i < text.length(); i++) { assert text[i] == text.charAt(i) && text.substring(i, i + 1) }",
        "def at = -1, lines = 0; while ((at = text.indexOf('\\n', at + 1)) >= 0) lines++; assert lines == n",
        "assert text.split('\\n').size() == n && !text.replaceAll(/\\d+/, 'N').contains('0')",
        "assert ((text * 10 + 'version=1.0') =~ /version=(?!0)\\S+/)[0] == 'version=1.0'",
        "def m = ('é' + text) =~ /name/, sum = 0; while (m.find()) sum += m.end() - m.start(); assert sum == 8 * n",
        "assert text.findAll(/(?m)^name=\\S+/).size() == n && text.find(/\\d$/) == '1'",
    ] {
        let (outcome, _) =
            crate::run_within(&format!("{PRELUDE}{code}"), LocalSettings::default(), limits).await;
        assert_eq!(outcome.result, BuildResult::Success, "{code}: {:?}", outcome.reason);
    }
}
