//! Which pods builds have asked for, and how many of each to keep warm.

use std::collections::BTreeSet;

use bailey_pipeline::NodeRequest;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::pod::caches::Pool;

const MAX_WISHES: usize = 32;
const MEMORY: SignedDuration = SignedDuration::from_hours(7 * 24);
/// What a use still counts after each later one.
const DECAY: f64 = 0.8;

/// What a build asked for. The pod is made anew from this each time, and so follows its executor and Bailey's image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wish {
    pub request: NodeRequest,
    pub hosts: BTreeSet<String>,
    /// A warm pod has no Secret that this job could not have.
    pub pipeline: Option<String>,
    pub branch: Option<String>,
    /// Whose copies of the Pipeline's caches it mounts.
    pub pool: Option<Pool>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wanted {
    pub wish: Wish,
    pub shape: String,
    weight: f64,
    used: Timestamp,
}

/// The most wanted first.
#[derive(Default, Serialize, Deserialize)]
pub struct Demand(Vec<Wanted>);

impl Demand {
    pub fn note_use(&mut self, wish: Wish, shape: &str, now: Timestamp) {
        self.0.iter_mut().for_each(|it| it.weight *= DECAY);
        let earlier: f64 = self.0.extract_if(.., |it| it.shape == shape).map(|it| it.weight).sum();
        self.0.insert(0, Wanted { wish, shape: shape.into(), weight: earlier + 1.0, used: now });
        self.0.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        self.0.truncate(MAX_WISHES);
    }

    /// Until a build uses it again.
    pub fn forget(&mut self, shape: &str) {
        self.0.retain(|it| it.shape != shape);
    }

    /// Takes each wish's present shape, and drops those that have none or are long unused.
    pub fn revise(&mut self, now: Timestamp, shape_of: impl Fn(&Wish) -> Option<String>) {
        let mut seen = BTreeSet::new();
        self.0.retain_mut(|it| {
            let shape = shape_of(&it.wish).filter(|_| now.duration_since(it.used) < MEMORY);
            shape.is_some_and(|shape| {
                it.shape = shape;
                seen.insert(it.shape.clone())
            })
        });
    }

    /// One entry for each pod to keep. Every shape gets one before any gets another.
    ///
    /// Of a Pipeline's caches only the first copy is kept ready, since it is the one that builds have filled.
    pub fn share_out(&self, pods: usize) -> Vec<Wanted> {
        let mut lent = Vec::new();
        let has_copy = |it: &&Wanted| {
            let caches = it.wish.pool.map(|pool| (it.wish.pipeline.clone(), pool));
            let is_free = caches.is_none() || !lent.contains(&caches);
            lent.push(caches);
            is_free
        };
        let further = self.0.iter().filter(|it| it.wish.pool.is_none()).cycle();
        self.0.iter().filter(has_copy).chain(further).take(pods).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A capital letter is a shape with the caches of one Pipeline.
    fn after(uses: &str) -> Demand {
        let mut demand = Demand::default();
        for shape in uses.chars() {
            let (request, pool) =
                (NodeRequest::Label(shape.into()), shape.is_uppercase().then_some(Pool::Whole));
            let wish = Wish { request, hosts: BTreeSet::new(), pipeline: None, branch: None, pool };
            demand.note_use(wish, &shape.to_string(), Timestamp::UNIX_EPOCH);
        }
        demand
    }

    fn kept(demand: &Demand, pods: usize) -> String {
        demand.share_out(pods).into_iter().map(|it| it.shape).collect()
    }

    #[test]
    fn each_shape_gets_a_pod_before_the_most_used_gets_another() {
        assert_eq!([0, 1, 3, 5].map(|pods| kept(&after("aaabc"), pods)), ["", "a", "acb", "acbac"]);
        assert_eq!(kept(&after(""), 3), "");
    }

    #[test]
    fn a_new_habit_soon_outweighs_an_old_one_and_a_single_use_does_not() {
        let old = "a".repeat(1000);
        assert_eq!(["b", "bbbb"].map(|new| kept(&after(&(old.clone() + new)), 1)), ["a", "b"]);
    }

    #[test]
    fn one_pod_alone_holds_a_pipelines_caches() {
        assert_eq!(kept(&after("AAB"), 3), "A");
        assert_eq!(kept(&after("AABc"), 3), "Acc");
    }

    #[test]
    fn wishes_that_come_to_one_shape_count_once_and_all_go_after_a_week() {
        let mut demand = after("ab");
        demand.revise(Timestamp::UNIX_EPOCH, |_| Some("c".into()));
        assert_eq!(demand.0.len(), 1);
        demand.revise(Timestamp::UNIX_EPOCH + MEMORY, |_| Some("c".into()));
        assert_eq!(kept(&demand, 1), "");
    }
}
