//! How full a copy of a cache is, and when that is too full.

/// Given a folder as `BAILEY_CACHE`, it prints what [`Usage::parse`] reads.
pub const SCRIPT: &str = r#"stat -f -c '%S %b %a %c %d' "$BAILEY_CACHE""#;

#[derive(Clone, Copy)]
pub struct Usage {
    bytes: Room,
    /// A cache of many small files runs out of these first. A total of 0 means no limit.
    inodes: Room,
}

#[derive(Clone, Copy)]
struct Room {
    total: u64,
    free: u64,
}

impl Usage {
    /// A volume may be a folder of a far larger disk, so no more than its `size` counts as its own.
    pub fn parse(output: &str, size: u64) -> Option<Self> {
        let numbers: Vec<u64> = output.split_whitespace().map(|it| it.parse().ok()).collect::<Option<_>>()?;
        let [block, blocks, free_blocks, inodes, free_inodes] = numbers[..] else { return None };
        let total = blocks.saturating_mul(block).min(size);
        Some(Self {
            bytes: Room { total, free: free_blocks.saturating_mul(block).min(total) },
            inodes: Room { total: inodes, free: free_inodes.min(inodes) },
        })
    }

    /// Whether the next pod is likely to run out of room. `before` is how the last pod left the copy, and
    /// `ran_out` says that some disk was full for this one, after which a tool may have tidied up.
    pub fn is_too_full(self, before: Option<Self>, ran_out: bool) -> bool {
        self.bytes.is_short(before.map(|it| it.bytes), ran_out)
            || self.inodes.is_short(before.map(|it| it.inodes), ran_out)
    }
}

impl Room {
    fn is_short(self, before: Option<Self>, ran_out: bool) -> bool {
        let growth = before.map_or(0, |before| before.free.saturating_sub(self.free));
        let needed = if ran_out { self.total - self.total / 10 } else { self.total / 10 };
        self.free < needed.max(growth)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_free(percent: u64) -> Usage {
        Usage::parse(&format!("1024 100 {percent} 0 0\n"), 100 << 10).unwrap()
    }

    #[test]
    fn a_copy_is_too_full_once_the_next_pod_would_not_fit() {
        for (free, before, ran_out, expected) in [
            (15, None, false, false),
            (15, Some(16), false, false),
            (9, Some(9), false, true),
            (20, Some(60), false, true),
            (60, Some(60), true, true),
            (99, Some(99), true, false),
        ] {
            assert_eq!(with_free(free).is_too_full(before.map(with_free), ran_out), expected, "{free}");
        }
    }

    #[test]
    fn inodes_count_and_the_rest_of_a_shared_disk_does_not() {
        let is_too_full = |output| Usage::parse(output, 100 << 10).unwrap().is_too_full(None, false);
        assert!(is_too_full("1024 100 80 1000 3"));
        assert!(!is_too_full("1024 100000 500 0 0"));
        assert!(Usage::parse("stat: not found", 1).is_none());
    }
}
