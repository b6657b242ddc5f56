//! When a search of an index is slow enough to be logged.

use std::ops::Bound::{Included, Unbounded};
use std::time::Duration;

use super::{Domain, IndexSettings, Lookup, Setting};

const PREFIX: &str = "index.search.slowlog.threshold.query.";

const fn threshold(name: &'static str, default: &'static str) -> Setting {
    Setting { name, default, domain: Domain::TimeOrNever }
}

/// The gravest first.
pub(super) const KNOWN: &[&Setting] = &[
    &threshold("index.search.slowlog.threshold.query.warn", "5s"),
    &threshold("index.search.slowlog.threshold.query.info", "-1"),
    &threshold("index.search.slowlog.threshold.query.debug", "-1"),
    &threshold("index.search.slowlog.threshold.query.trace", "-1"),
];

/// No default is lower.
const SURELY_QUICK: Duration = Duration::from_secs(1);

impl IndexSettings {
    /// The gravest level whose threshold a search that took so long has reached.
    pub fn slow_log_level(&self, took: Duration) -> Option<&'static str> {
        let next = self.0.range::<str, _>((Included(PREFIX), Unbounded)).next();
        if took < SURELY_QUICK && !next.is_some_and(|(name, _)| name.starts_with(PREFIX)) {
            return None;
        }
        let is_reached = |it: &&&Setting| self.time(it).is_some_and(|threshold| took >= threshold);
        KNOWN.iter().find(is_reached).map(|setting| &setting.name[PREFIX.len()..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Failure, IndexDefaults};

    fn levels(thresholds: &[(&str, &str)]) -> Result<[Option<&'static str>; 3], Failure> {
        let changes = thresholds.iter().map(|(level, time)| (format!("{PREFIX}{level}"), Some(time.to_string())));
        let settings = IndexSettings::new(IndexDefaults::CLUSTER, &changes.collect())?;
        Ok([0, 200, 5000].map(|ms| settings.slow_log_level(Duration::from_millis(ms))))
    }

    #[test]
    fn the_gravest_threshold_that_is_reached_names_the_level() {
        assert_eq!(levels(&[]), Ok([None, None, Some("warn")]));
        assert_eq!(levels(&[("warn", "-1")]), Ok([None; 3]));
        assert_eq!(levels(&[("info", "200ms"), ("trace", "0ms")]), Ok(["trace", "info", "warn"].map(Some)));
        assert!(levels(&[("warn", "soon")]).is_err());
    }
}
