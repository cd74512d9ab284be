//! What keeps the controller from its work, if anything does.

use std::collections::BTreeMap;

use parking_lot::Mutex;

#[derive(Default)]
pub struct Health(Mutex<BTreeMap<String, String>>);

impl Health {
    /// Says why a duty cannot be done, or with no `problem` that it can again.
    pub fn note(&self, duty: &str, problem: Option<String>) {
        let mut problems = self.0.lock();
        match problem {
            Some(problem) => problems.insert(duty.into(), problem),
            None => problems.remove(duty),
        };
    }

    pub fn problems(&self) -> Vec<String> {
        self.0.lock().iter().map(|(duty, problem)| format!("cannot {duty}: {problem}")).collect()
    }
}
