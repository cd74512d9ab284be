//! Whether the cluster enforces an instance's network policies, as far as the operator can see from outside.

use std::collections::BTreeMap;
use std::net::IpAddr;

use bailey_api::Inherited;
use bailey_api::names::{AGENT_PORT, CONTROLLER, CONTROLLER_POD};
use bailey_wall::{PATIENCE, Ports, REMEDY, Verdict};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{Pod, PodStatus};
use parking_lot::Mutex;

use crate::object::{Key, Kind};
use crate::outcome::{Reason, Step};
use crate::plan::Plan;
use crate::reconcile::Context;
use crate::{diagnose, rollout};

/// Someone may turn enforcement off, which no watch would show.
const MEMORY: SignedDuration = SignedDuration::from_hours(1);

/// What is known of each controller's pod, by its StatefulSet.
#[derive(Default)]
pub struct Walls(Mutex<BTreeMap<Key, Target>>);

/// The controller's pod, as much as a probe needs of it.
#[derive(Clone, Default)]
pub struct Target {
    pub addresses: Vec<IpAddr>,
    started: Timestamp,
    /// Of the StatefulSet, whose status changes whenever its pod comes or goes.
    version: String,
    listed: Timestamp,
    /// Whether a forbidden connection got through, once that is settled.
    is_open: Option<bool>,
    /// Since when no probe has had any answer.
    silent_since: Option<Timestamp>,
}

impl Walls {
    pub fn forget(&self, set: &Key) {
        self.0.lock().remove(set);
    }

    fn recall(&self, set: &Key, version: &str, now: Timestamp) -> Option<Target> {
        let is_current = |target: &&Target| {
            target.version == version && !target.addresses.is_empty() && now < target.listed + MEMORY
        };
        self.0.lock().get(set).filter(is_current).cloned()
    }

    fn note(&self, set: Key, target: Target) {
        self.0.lock().insert(set, target);
    }
}

fn is_tested(plan: &Plan) -> bool {
    !plan.fleet.ceilings.allow_unenforced_network_policy && !plan.is_stopped()
}

fn set_of(plan: &Plan) -> Key {
    Key::new(Kind::StatefulSet, &plan.controller_namespace, CONTROLLER)
}

/// Nothing, if there is no pod to test or the cluster admin has accepted that policies may not hold.
pub async fn target(plan: &Plan<'_>, context: &Context) -> Step<Option<Target>> {
    if !is_tested(plan) {
        return Ok(None);
    }
    let (set, now) = (set_of(plan), Timestamp::now());
    let Some(live) = context.cache.get(&set) else { return Ok(Some(Target::default())) };
    if let Some(known) = context.walls.recall(&set, &live.version, now) {
        return Ok(Some(known));
    }
    let pods: Vec<Pod> = diagnose::list(&set, &format!("metadata.name={CONTROLLER_POD}"), context).await?;
    let PodStatus { pod_ips, start_time, .. } =
        pods.into_iter().find_map(|pod| pod.status).unwrap_or_default();
    let target = Target {
        addresses: pod_ips.iter().flatten().filter_map(|address| address.ip.parse().ok()).collect(),
        started: start_time.map(|time| time.0).unwrap_or_default(),
        version: live.version.clone(),
        listed: now,
        is_open: None,
        silent_since: None,
    };
    context.walls.note(set, target.clone());
    Ok(Some(target))
}

/// Whether the webhook is to refuse the pods of a controller that may never have them test their policy.
///
/// One that only waits for its turn in a rollout is spared, so that its builds can finish.
pub fn refuses_pods(plan: &Plan, context: &Context) -> bool {
    if !is_tested(plan) || !rollout::is_left_behind(plan, context) {
        return false;
    }
    let seen = context.walls.0.lock().get(&set_of(plan)).and_then(|target| target.is_open);
    // A restart, of the controller or the operator, opens nothing.
    seen.unwrap_or_else(|| {
        let namespace = context.cache.get(&Key::namespace(&plan.build_namespace));
        let namespace = namespace.and_then(|live| serde_json::from_value(live.content()).ok());
        namespace.is_some_and(|namespace| Inherited::of(&namespace).refuses_pods)
    })
}

/// Goes on unless a connection gets through that the controller's policy forbids.
///
/// An operator that cannot reach the controller at all proves nothing. Each build pod tests its own policy anyway.
pub async fn check(plan: &Plan<'_>, mut target: Target, context: &Context) -> Step {
    let probe = |address| bailey_wall::probe_any_release(address, Ports::FROM_OPERATOR);
    let result = target.test(probe, plan.refuses_pods, Timestamp::now()).await;
    context.walls.note(set_of(plan), target);
    if refuses_pods(plan, context) != plan.refuses_pods {
        return Err(Reason::Progressing.because("Telling the webhook whether the network policy holds."));
    }
    result
}

impl Target {
    /// A wall that was open is tried each time, since someone may be mending it.
    async fn test<F: Future<Output = Verdict>>(
        &mut self,
        probe: impl Fn(IpAddr) -> F,
        refuses_pods: bool,
        now: Timestamp,
    ) -> Step {
        let waiting =
            Reason::Progressing.because("Waiting for the controller's network policy to take effect.");
        if self.addresses.is_empty() {
            return Err(waiting);
        }
        if self.is_open == Some(false) {
            return Ok(());
        }
        let mut is_silent = false;
        for &address in &self.addresses {
            let verdict = probe(address).await;
            if verdict != Verdict::Open {
                is_silent |= verdict == Verdict::Unknown;
                continue;
            }
            self.silent_since = None;
            if now < self.started + PATIENCE {
                return Err(waiting);
            }
            self.is_open = Some(true);
            let family = if address.is_ipv4() { "IPv4" } else { "IPv6" };
            return Err(Reason::PolicyNotEnforced.because(format!(
                "Nothing enforces NetworkPolicy for {family}: the operator can reach the controller's port \
                 {AGENT_PORT}, which its policy forbids. {REMEDY}"
            )));
        }
        // Behind a wall, a controller of the first release is always silent. So is any other, for a moment.
        if is_silent && now < *self.silent_since.get_or_insert(now) + PATIENCE {
            return if refuses_pods || self.is_open.is_some() { Err(waiting) } else { Ok(()) };
        }
        self.is_open = Some(false);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::future::ready;
    use std::net::Ipv4Addr;

    use super::*;

    const START: Timestamp = Timestamp::UNIX_EPOCH;

    fn pod() -> Target {
        Target { addresses: vec![Ipv4Addr::LOCALHOST.into()], version: "1".into(), ..Default::default() }
    }

    #[tokio::test]
    async fn a_wall_is_tried_until_it_holds_and_then_no_more() {
        let mut target = pod();
        let mut after = async |verdict: Option<Verdict>, now| {
            let result = target.test(|_| ready(verdict.expect("it needs no probe")), false, now).await;
            (result.err().map(|outcome| outcome.reason), target.is_open)
        };
        let late = START + PATIENCE;
        assert_eq!(after(Some(Verdict::Open), START).await, (Some(Reason::Progressing), None));
        assert_eq!(after(Some(Verdict::Open), late).await, (Some(Reason::PolicyNotEnforced), Some(true)));
        assert_eq!(after(Some(Verdict::Holds), late).await, (None, Some(false)));
        assert_eq!(after(None, late).await, (None, Some(false)));
    }

    #[tokio::test]
    async fn a_moment_of_silence_does_not_close_an_open_wall() {
        let mut target = pod();
        let mut is_open_after = async |verdict, patiences| {
            let result = target.test(|_| ready(verdict), true, START + PATIENCE * patiences).await;
            assert_eq!(result.is_ok(), target.is_open == Some(false));
            target.is_open
        };
        assert_eq!(is_open_after(Verdict::Unknown, 1).await, None);
        assert_eq!(is_open_after(Verdict::Open, 2).await, Some(true));
        assert_eq!(is_open_after(Verdict::Unknown, 3).await, Some(true));
        assert_eq!(is_open_after(Verdict::Unknown, 4).await, Some(false));
    }

    #[test]
    fn a_pod_is_listed_again_only_if_it_had_no_address_its_set_has_changed_or_an_hour_has_passed() {
        let (walls, set) = (Walls::default(), Key::new(Kind::StatefulSet, "a-ci", CONTROLLER));
        let is_known = |version, now| walls.recall(&set, version, now).is_some();
        walls.note(set.clone(), Target { addresses: Vec::new(), ..pod() });
        assert!(!is_known("1", START));
        walls.note(set.clone(), pod());
        assert!(is_known("1", START + PATIENCE));
        assert!(!is_known("2", START));
        assert!(!is_known("1", START + MEMORY));
    }
}
