//! Where a test is below `testReport/`: at `PACKAGE/CLASS/TEST/`, each spelt as Jenkins spells it.

use bailey_core::escape;
use bailey_record::TestCase;

use crate::error::{Error, Result};

const NO_PACKAGE: &str = "(root)";
const NO_NAME: &str = "(empty)";

/// As many of the three as it has.
#[derive(Default)]
pub struct Address {
    parts: Vec<String>,
    /// Tells apart the tests whose names are spelt alike.
    id: Option<u64>,
}

impl Address {
    pub fn parse(path: &str, id: Option<&str>) -> Result<Self> {
        let mut parts = Vec::from_iter(path.trim_end_matches('/').split('/').map(String::from));
        // Jenkins has the same pages below `junit/` too.
        if parts.first().is_some_and(|first| first == "junit") && parts.len() == 4 {
            parts.remove(0);
        }
        if parts.last().is_some_and(|last| last == "history") && parts.len() == 4 {
            parts.pop();
        }
        let id = id.map(|id| u64::from_str_radix(id, 16)).transpose().map_err(|_| Error::no_such_page())?;
        (parts.len() <= 3).then_some(Self { parts, id }).ok_or_else(Error::no_such_page)
    }

    pub fn is_of_test(&self) -> bool {
        self.parts.len() == 3
    }

    pub fn is_of_class(&self) -> bool {
        self.parts.len() == 2
    }

    pub fn is_of_all(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn covers(&self, case: &TestCase) -> bool {
        self.is_of_all()
            || self.parts.iter().zip(parts(case)).all(|(wanted, own)| *wanted == own)
                && self.id.is_none_or(|id| id == case.id())
    }
}

/// `build` is the build's own address.
pub fn of(build: &str, case: &TestCase) -> String {
    let [package, class, name] = parts(case);
    let is_exact = name == case.name
        && [&package, &class].iter().all(|part| !part.contains('_') || case.class_name.contains(*part));
    let id = if is_exact { String::new() } else { format!("?id={:x}", case.id()) };
    format!("{build}testReport/{}/{}/{}/{id}", escape(&package), escape(&class), escape(&name))
}

fn parts(case: &TestCase) -> [String; 3] {
    let (package, class) = case.class_name.rsplit_once('.').unwrap_or((NO_PACKAGE, &case.class_name));
    let safe = |name: &str| name.replace(['/', '\\', ':', '?', '#', '%', '<', '>'], "_");
    let name = case.name.replace(|c: char| !(c.is_alphanumeric() || c == '$'), "_");
    // A browser would drop a part that is only dots.
    [safe(package), safe(class), name]
        .map(|part| if part.trim_matches('.').is_empty() { NO_NAME.into() } else { part })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(class_name: &str, name: &str) -> TestCase {
        TestCase { class_name: class_name.into(), name: name.into(), ..TestCase::default() }
    }

    #[test]
    fn a_test_is_where_jenkins_has_it() {
        assert_eq!(
            of("/", &case("com.example.CartTest", "adds_up")),
            "/testReport/com.example/CartTest/adds_up/"
        );
        for (path, case) in [
            ("junit/com.example/CartTest/adds_1__2_/", case("com.example.CartTest", "adds[1, 2]")),
            ("(root)/Cart/totals_a_cart", case("Cart", "totals a cart")),
            ("src_cart.test/js/adds/history/", case("src/cart.test.js", "adds")),
            ("com.example", case("com.example.CartTest", "adds")),
        ] {
            assert!(Address::parse(path, None).unwrap().covers(&case), "{path}");
        }
    }

    #[test]
    fn names_that_are_spelt_alike_have_addresses_of_their_own() {
        let (plus, minus) = (case("a.B", "gives[1+1]"), case("a.B", "gives[1-1]"));
        let link = of("/", &plus);
        let (path, id) = link.trim_start_matches("/testReport/").split_once("?id=").unwrap();
        let address = Address::parse(path, Some(id)).unwrap();
        assert!(address.covers(&plus) && !address.covers(&minus));
    }
}
