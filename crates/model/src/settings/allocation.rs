//! The settings that steer placement: an index's pool, the disk watermarks, and the limits on moves.

use super::{ClusterSettings, Domain, IndexSettings, Lookup, Setting};
use crate::{DEFAULT_POOL, Failure, Kind, units};

pub(super) const REQUIRED_POOL: Setting =
    Setting { name: "index.routing.allocation.require.pool", default: "", domain: Domain::Text };
pub(super) const TIER_PREFERENCE: Setting = Setting {
    name: "index.routing.allocation.include._tier_preference",
    default: "",
    domain: Domain::Passing(|text| tiers(text).all(|pool| pool.is_some()), "tiers such as data_warm,data_hot"),
};

pub(super) const CONCURRENT_REBALANCE: Setting = Setting {
    name: "cluster.routing.allocation.cluster_concurrent_rebalance",
    default: "2",
    domain: Domain::Passing(|text| text == "-1" || text.parse::<u32>().is_ok(), "a whole number, or -1 for no limit"),
};
pub(super) const CONCURRENT_RECOVERIES: Setting = Setting {
    name: "cluster.routing.allocation.node_concurrent_recoveries",
    default: "2",
    domain: Domain::at_least(1),
};

const MARK: Domain = Domain::Passing(
    |text| Mark::parse(text).is_some(),
    "the share of the disk that is used, such as 85% or 0.85, or the space that is free, such as 500mb",
);
const HEADROOM: Domain =
    Domain::Passing(|text| text == "-1" || units::parse_bytes("", text).is_ok(), "a size such as 4gb, or -1 for none");

pub(super) const THRESHOLD_ENABLED: Setting =
    Setting { name: "cluster.routing.allocation.disk.threshold_enabled", default: "true", domain: Domain::Flag };
pub(super) const LOW: Setting =
    Setting { name: "cluster.routing.allocation.disk.watermark.low", default: "85%", domain: MARK };
pub(super) const HIGH: Setting =
    Setting { name: "cluster.routing.allocation.disk.watermark.high", default: "90%", domain: MARK };
pub(super) const FLOOD: Setting =
    Setting { name: "cluster.routing.allocation.disk.watermark.flood_stage", default: "95%", domain: MARK };
pub(super) const LOW_HEADROOM: Setting =
    Setting { name: "cluster.routing.allocation.disk.watermark.low.max_headroom", default: "8gb", domain: HEADROOM };
pub(super) const HIGH_HEADROOM: Setting =
    Setting { name: "cluster.routing.allocation.disk.watermark.high.max_headroom", default: "5gb", domain: HEADROOM };
pub(super) const FLOOD_HEADROOM: Setting = Setting {
    name: "cluster.routing.allocation.disk.watermark.flood_stage.max_headroom",
    default: "2gb",
    domain: HEADROOM,
};

/// What stays free whatever the settings say, so that a node can still write its records and delete an index.
const RESERVE_BYTES: u64 = 64 << 20;

/// The pool of each tier in a list, or `None` for a name that is not a tier's.
fn tiers(list: &str) -> impl Iterator<Item = Option<&str>> {
    list.split(',').map(str::trim).filter(|tier| !tier.is_empty()).map(|tier| match tier.strip_prefix("data_")? {
        "content" => Some(DEFAULT_POOL),
        pool => ["hot", "warm", "cold", "frozen"].contains(&pool).then_some(pool),
    })
}

impl IndexSettings {
    pub(crate) fn required_pool(&self) -> Option<&str> {
        self.get(&REQUIRED_POOL).filter(|pool| !pool.is_empty())
    }

    /// The pools of its tiers, the most wanted first.
    pub(crate) fn preferred_pools(&self) -> impl Iterator<Item = &str> {
        tiers(self.text(&TIER_PREFERENCE)).flatten()
    }
}

/// The bytes that are free on one disk when it reaches each watermark. Each is at least the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watermarks {
    /// No copy is placed that would leave less.
    pub low: u64,
    /// With less, copies move away.
    pub high: u64,
    /// With less, writes are refused.
    pub flood: u64,
}

#[derive(Clone, Copy)]
enum Mark {
    Used(f64),
    Free(u64),
}

impl Mark {
    fn parse(text: &str) -> Option<Self> {
        let share = match text.strip_suffix('%') {
            Some(percent) => percent.parse().map(|percent: f64| percent / 100.0),
            None => text.parse(),
        };
        match share {
            Ok(share) => (0.0..=1.0).contains(&share).then_some(Self::Used(share)),
            Err(_) => units::parse_bytes("", text).ok().map(Self::Free),
        }
    }
}

impl ClusterSettings {
    /// How many moves may be under way before balancing waits.
    pub(crate) fn concurrent_rebalance(&self) -> u32 {
        self.text(&CONCURRENT_REBALANCE).parse().unwrap_or(u32::MAX)
    }

    /// How many copies a node catches up on before a move to it waits.
    pub(crate) fn concurrent_recoveries(&self) -> u32 {
        self.count(&CONCURRENT_RECOVERIES)
    }

    /// The watermarks of a disk of `total` bytes.
    pub fn watermarks(&self, total: u64) -> Watermarks {
        let free = |mark, headroom| match self.mark(mark) {
            _ if !self.flag(&THRESHOLD_ENABLED) => 0,
            Mark::Used(share) => ((total as f64 * (1.0 - share)).round() as u64).min(self.headroom(mark, headroom)),
            Mark::Free(bytes) => bytes,
        };
        let flood = free(&FLOOD, &FLOOD_HEADROOM).max(RESERVE_BYTES.min(total / 4));
        let high = free(&HIGH, &HIGH_HEADROOM).max(flood);
        Watermarks { low: free(&LOW, &LOW_HEADROOM).max(high), high, flood }
    }

    /// Refuses two watermarks of one kind that are out of order. A share and a size compare only on a given disk.
    pub(super) fn check_watermarks(&self) -> Result<(), Failure> {
        for (earlier, later) in [(&LOW, &HIGH), (&HIGH, &FLOOD)] {
            let is_out_of_order = match (self.mark(earlier), self.mark(later)) {
                (Mark::Used(earlier), Mark::Used(later)) => earlier > later,
                (Mark::Free(earlier), Mark::Free(later)) => earlier < later,
                _ => false,
            };
            if is_out_of_order {
                let [earlier, later] = [earlier, later].map(|it| format!("[{}={}]", it.name, self.text(it)));
                return Err(Kind::IllegalArgument.because(format_args!("{earlier} cannot be past {later}")));
            }
        }
        Ok(())
    }

    fn mark(&self, setting: &Setting) -> Mark {
        Mark::parse(self.text(setting)).expect("checked when it was set")
    }

    /// The most that a share asks to be free. The default applies only to the default share.
    fn headroom(&self, mark: &Setting, headroom: &Setting) -> u64 {
        let applies = self.get(headroom).is_some() || self.get(mark).is_none();
        units::parse_bytes("", self.text(headroom)).ok().filter(|_| applies).unwrap_or(u64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::IndexDefaults;
    use crate::settings::Scope;

    const MB: u64 = 1 << 20;

    fn with(values: &[(&str, &str)]) -> Result<ClusterSettings, Failure> {
        let change =
            |&(name, value): &(&str, &str)| (format!("cluster.routing.allocation.disk.{name}"), Some(value.to_owned()));
        ClusterSettings::default().changed(Scope::Persistent, &values.iter().map(change).collect())
    }

    fn free_mb(values: &[(&str, &str)], total_mb: u64) -> [u64; 3] {
        let Watermarks { low, high, flood } = with(values).unwrap().watermarks(total_mb * MB);
        [low, high, flood].map(|bytes| bytes / MB)
    }

    #[test]
    fn a_default_watermark_is_a_share_of_the_disk_within_bounds() {
        assert_eq!(free_mb(&[], 100), [25, 25, 25]);
        assert_eq!(free_mb(&[], 1000), [150, 100, 64]);
        assert_eq!(free_mb(&[], 10_000), [1500, 1000, 500]);
        assert_eq!(free_mb(&[], 1_000_000), [8192, 5120, 2048]);
    }

    #[test]
    fn a_watermark_that_is_set_has_no_cap_unless_that_is_set_too() {
        assert_eq!(free_mb(&[("watermark.low", "0.5")], 1_000_000)[0], 500_000);
        assert_eq!(free_mb(&[("watermark.low", "50%"), ("watermark.low.max_headroom", "10gb")], 1_000_000)[0], 10_240);
        assert_eq!(free_mb(&[("watermark.low.max_headroom", "-1")], 1_000_000)[0], 150_000);
        assert_eq!(free_mb(&[("watermark.high", "2000mb")], 10_000), [2000, 2000, 500]);
        assert_eq!(free_mb(&[("threshold_enabled", "false")], 10_000), [64, 64, 64]);
    }

    #[test]
    fn a_bad_watermark_is_refused_by_name() {
        for value in ["101%", "85", "-1", "NaN", "full", "91%"] {
            assert!(with(&[("watermark.low", value)]).unwrap_err().reason.contains("watermark.low"), "{value}");
        }
        assert!(with(&[("watermark.low", "1gb"), ("watermark.high", "2gb")]).is_err());
    }

    #[test]
    fn tiers_name_pools() {
        let new = |list: &str| {
            IndexSettings::new(IndexDefaults::ALONE, &vec![(TIER_PREFERENCE.name.to_owned(), Some(list.to_owned()))])
        };
        assert!(new("data_cold, data_warm,data_content").unwrap().preferred_pools().eq(["cold", "warm", "hot"]));
        assert!(new("warm").is_err() && new("data_tepid").is_err());
    }
}
