//! Lists of mail addresses, as people write them.

use std::sync::LazyLock;

use regex::Regex;

/// Addresses are separated by commas, semicolons or spaces, and may be written `Name <address>`.
/// Each keeps a `cc:` or `bcc:` that is before it.
pub fn split(list: &str) -> Vec<String> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:b?cc:\s*)?(?:(?:"[^"]*"|[^,;<>@"])*<[^<>]*>|[^\s,;]+)"#)
            .expect("the pattern is valid")
    });
    ADDRESS.find_iter(list).map(|address| address.as_str().trim().to_owned()).collect()
}

/// The address of a commit's author or of a user, whose name may have a provider's prefix, such as `oidc:`.
pub fn of_person(name: &str) -> Option<&str> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)^[\w+'-]+(\.[\w+'-]+)*@[[:alnum:]-]+(\.[[:alnum:]-]+)*$")
            .expect("the pattern is valid")
    });
    name.rsplit([':', '#']).next().filter(|address| ADDRESS.is_match(address))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_split_between_its_addresses_only() {
        let list = "a@x b@x;\"Doe, J\" <j@x> C D <c@x>, cc: e@x\nbcc:F <f@x>";
        assert_eq!(split(list), ["a@x", "b@x", "\"Doe, J\" <j@x>", "C D <c@x>", "cc: e@x", "bcc:F <f@x>"]);
    }

    #[test]
    fn a_person_has_an_address_only_if_a_server_would_take_it() {
        let names = ["oidc:a.b@x.test", "admin", "1+bot[bot]@x.test", "a@x.test, b@x.test"];
        assert_eq!(names.map(of_person), [Some("a.b@x.test"), None, None, None]);
    }
}
