//! Times, sizes and addresses, as people read them.

use bailey_core::JobId;
use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

pub fn job_url(job: &JobId) -> String {
    format!("/{}", job.url_path())
}

pub fn build_url(job: &JobId, number: i64) -> String {
    format!("{}{number}/", job_url(job))
}

pub fn duration(time: SignedDuration) -> String {
    match time.as_secs() {
        ..1 => "<1s".into(),
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// Like [`duration`], for what is often shorter than a second.
pub fn exact_duration(time: SignedDuration) -> String {
    if time.as_secs() < 10 { format!("{:.1}s", time.as_secs_f64()) } else { duration(time) }
}

/// How long something took, or has taken so far.
pub fn elapsed(started: Timestamp, finished: Option<Timestamp>) -> SignedDuration {
    finished.unwrap_or_else(Timestamp::now).duration_since(started)
}

pub fn ago(time: Timestamp) -> Markup {
    let text = match elapsed(time, None).as_mins() {
        ..1 => "just now".into(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..1440 => format!("{} ago", count(minutes as usize / 60, "hour")),
        minutes @ ..43_200 => format!("{} ago", count(minutes as usize / 1440, "day")),
        _ => time.strftime("%-d %b %Y").to_string(),
    };
    html! { time datetime=(time) title=(time.strftime("%F %T UTC")) { (text) } }
}

pub fn soon(time: Timestamp) -> Markup {
    let text = match time.duration_since(Timestamp::now()).as_mins() {
        ..1 => "within a minute".into(),
        minutes @ ..120 => format!("in {minutes} min"),
        _ => time.strftime("on %-d %b at %H:%M UTC").to_string(),
    };
    html! { time datetime=(time) title=(time.strftime("%F %T UTC")) { (text) } }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn size(bytes: u64) -> String {
    let units = [("GB", 1e9), ("MB", 1e6), ("kB", 1e3)];
    match units.into_iter().find(|(_, unit)| bytes as f64 >= *unit) {
        Some((name, unit)) => format!("{:.1} {name}", bytes as f64 / unit),
        None => format!("{bytes} B"),
    }
}

pub fn commit(hash: &str) -> Markup {
    html! { code title=(hash) { (hash.get(..8).unwrap_or(hash)) } }
}

pub fn job_name(job: &JobId) -> String {
    job.branch().or(job.pipeline()).unwrap_or("One-off builds").into()
}

/// The pages that lead to a job, each with its address.
pub fn trail(job: &JobId) -> Vec<(String, String)> {
    let parent = job.branch().and(job.pipeline()).map(|pipeline| JobId::new(pipeline, None));
    parent.iter().chain([job]).map(|job| (job_name(job), job_url(job))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_and_sizes_keep_what_matters() {
        let durations = [-3, 59, 61, 7260].map(|seconds| duration(SignedDuration::from_secs(seconds)));
        assert_eq!(durations, ["<1s", "59s", "1m 1s", "2h 1m"]);
        assert_eq!([999, 1500, 100_000_000].map(size), ["999 B", "1.5 kB", "100.0 MB"]);
    }
}
