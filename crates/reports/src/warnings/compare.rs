//! Which warnings are new, and which are fixed.

use std::collections::HashMap;
use std::hash::Hash;

use super::{Issue, Issues};

/// A warning is an old one if the reference has it in the same place, or else anywhere in the same file.
pub fn compare(mut current: Vec<Issue>, reference: Vec<Issue>) -> Issues {
    current.iter_mut().for_each(|issue| issue.is_new = true);
    let unmatched = match_up(&mut current, reference, |issue| (issue.line, issue.column));
    let mut fixed = match_up(&mut current, unmatched, |_| ());
    fixed.iter_mut().for_each(|issue| issue.is_new = false);
    Issues { current, fixed }
}

/// Pairs each new warning with one of the reference that says the same in the same `place`, and gives the rest.
fn match_up<P: Eq + Hash>(
    current: &mut [Issue],
    reference: Vec<Issue>,
    place: fn(&Issue) -> P,
) -> Vec<Issue> {
    let key = |issue: &Issue| (place(issue), Issue { line: 0, column: 0, is_new: false, ..issue.clone() });
    let mut waiting = HashMap::<_, Vec<Issue>>::new();
    for issue in reference.into_iter().rev() {
        waiting.entry(key(&issue)).or_default().push(issue);
    }
    for issue in current.iter_mut().filter(|issue| issue.is_new) {
        issue.is_new = waiting.get_mut(&key(issue)).and_then(Vec::pop).is_none();
    }
    let mut rest: Vec<_> = waiting.into_values().flatten().collect();
    rest.sort();
    rest
}
