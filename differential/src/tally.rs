//! Counts verdicts by family, for all connections.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::compare::Verdict;

#[derive(Default)]
pub(crate) struct Tally(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    families: BTreeMap<&'static str, Row>,
    excuses: BTreeMap<&'static str, u64>,
    /// By family and kind.
    differences: BTreeMap<(&'static str, String), u64>,
    shrunk: BTreeSet<(&'static str, String)>,
}

#[derive(Clone, Copy, Default)]
struct Row {
    agreed: u64,
    excused: u64,
    differed: u64,
    /// Of those that agreed.
    found_something: u64,
}

impl Tally {
    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn count(&self, family: &'static str, verdict: &Verdict) {
        let Counts { families, excuses, differences, .. } = &mut *self.lock();
        let row = families.entry(family).or_default();
        match verdict {
            Verdict::Agrees { found_something } => {
                row.agreed += 1;
                row.found_something += u64::from(*found_something);
            }
            Verdict::Excused(reason) => {
                row.excused += 1;
                *excuses.entry(reason).or_default() += 1;
            }
            Verdict::Differs(difference) => {
                row.differed += 1;
                *differences.entry((family, difference.kind.clone())).or_default() += 1;
            }
        }
    }

    /// True once for each kind of difference in a family, and for at most `most` in all.
    pub(crate) fn is_new(&self, family: &'static str, kind: &str, most: usize) -> bool {
        let shrunk = &mut self.lock().shrunk;
        shrunk.len() < most && shrunk.insert((family, kind.to_owned()))
    }

    pub(crate) fn all_agree(&self) -> bool {
        self.lock().differences.is_empty()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let counts = self.lock();
        writeln!(out, "{:34} requests   agreed  excused differed  found something", "family")?;
        let all = counts.families.values().fold(Row::default(), |all, row| Row {
            agreed: all.agreed + row.agreed,
            excused: all.excused + row.excused,
            differed: all.differed + row.differed,
            found_something: all.found_something + row.found_something,
        });
        for (family, Row { agreed, excused, differed, found_something }) in
            counts.families.iter().chain([(&"all", &all)])
        {
            let (requests, share) = (agreed + excused + differed, 100 * found_something / agreed.max(&1));
            writeln!(out, "{family:34} {requests:8} {agreed:8} {excused:8} {differed:8} {share:15}%")?;
        }
        counts.excuses.iter().try_for_each(|(reason, count)| writeln!(out, "excused {count:6}  {reason}"))?;
        counts
            .differences
            .iter()
            .try_for_each(|((family, kind), count)| writeln!(out, "differed {count:5}  {family}: {kind}"))
    }
}
