//! Which controller a request's `Host` names.

use bailey_api::names::CONTROLLER;

#[derive(Debug, PartialEq)]
pub enum Addressee {
    /// By its host outside the cluster, or one below that.
    Instance(String),
    /// By its Service's name.
    Namespace(String),
}

pub fn addressee(host: &str, domain: &str) -> Option<Addressee> {
    let host = host.split(':').next()?.trim_end_matches('.').to_ascii_lowercase();
    if let Some(own) = host.strip_suffix(&format!(".{}", domain.to_ascii_lowercase())) {
        return Some(Addressee::Instance(own.rsplit('.').next()?.into()));
    }
    let (first, rest) = host.split_once('.')?;
    let mut labels = rest.split('.');
    let (namespace, after) = (labels.next()?, labels.next());
    (first == CONTROLLER && after.is_none_or(|label| label == "svc"))
        .then(|| Addressee::Namespace(namespace.into()))
}

#[cfg(test)]
mod tests {
    use super::Addressee::{Instance, Namespace};
    use super::*;

    #[test]
    fn a_host_names_an_instance_or_its_service() {
        let of = |host| addressee(host, "ci.example.com");
        assert_eq!(of("Shop.ci.example.com.:443"), Some(Instance("shop".into())));
        assert_eq!(of("a.shop.ci.example.com"), Some(Instance("shop".into())));
        assert_eq!(of("controller.ci.example.com"), Some(Instance("controller".into())));
        for host in
            ["controller.shop-ci", "controller.shop-ci.svc:8080", "controller.shop-ci.svc.cluster.local"]
        {
            assert_eq!(of(host), Some(Namespace("shop-ci".into())));
        }
        for host in
            ["", "controller", "10.0.0.1:8080", "[::1]:8080", "shop.xci.example.com", "controller.a.com"]
        {
            assert_eq!(of(host), None, "{host}");
        }
    }
}
