//! The job properties that hold its builds back.

use std::time::Duration;

use super::Kind::{Any, Flag, Number, Text};
use super::{Arguments, Description, Param, optional, required};
use crate::error::Result;
use crate::host::{JobProperties, RateLimit};
use crate::runtime::Context;

pub const QUIET_PERIOD: &[Param] = &[required("quietPeriod", Number)];
pub const INDEX_TRIGGERS: &[Param] = &[required("enableTriggers", Flag)];
/// The last three may also come as one map, in `throttle`.
pub const RATE_LIMIT: &[Param] = &[
    optional("throttle", Any),
    optional("count", Number),
    optional("durationName", Text),
    optional("userBoost", Flag),
];

/// The most builds that a rate limit can allow in its period.
const MAX_COUNT: i64 = 1000;

/// False if `property` is of another kind.
pub fn add(cx: &mut Context, job: &mut JobProperties, property: &Description) -> Result<bool> {
    match property.name.as_str() {
        "quietPeriod" => {
            let seconds = property.arguments(cx, QUIET_PERIOD)?.number("quietPeriod").unwrap_or_default();
            job.quiet_period = Duration::from_secs(seconds.max(0).unsigned_abs());
        }
        "overrideIndexTriggers" => {
            job.skips_indexing = !property.arguments(cx, INDEX_TRIGGERS)?.flag("enableTriggers");
        }
        "rateLimitBuilds" => {
            let args = property.arguments(cx, RATE_LIMIT)?;
            job.rate_limit = match args.get("throttle") {
                Some(throttle) => {
                    rate_limit(&Arguments::bind(cx, "throttle", &RATE_LIMIT[1..], &[throttle])?)
                }
                None => rate_limit(&args),
            };
        }
        "disableResume" => job.disables_resume = true,
        _ => return Ok(false),
    }
    Ok(true)
}

fn rate_limit(throttle: &Arguments) -> Option<RateLimit> {
    const DAY: u64 = 24 * 60 * 60;
    let period = Duration::from_secs(match throttle.text("durationName").as_str() {
        "second" => 1,
        "minute" => 60,
        "day" => DAY,
        "week" => 7 * DAY,
        "month" => 31 * DAY,
        "year" => 365 * DAY,
        // Also for a name that it does not know, Jenkins takes an hour.
        _ => 60 * 60,
    });
    let count = throttle.number("count")?.clamp(0, MAX_COUNT) as u32;
    Some(RateLimit { interval: period.checked_div(count)?, spares_people: throttle.flag("userBoost") })
}
