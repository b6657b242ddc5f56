//! Counts what was indexed, and keeps what was refused for the summary.

use std::collections::BTreeMap;
use std::fmt::Display;

use itertools::Itertools;

/// How many refusals a summary gives with their reasons.
const MAX_REASONS: usize = 1000;

/// `L` is what names a document to the user: the number of its line, or its id.
pub(crate) struct Tally<L> {
    pub(crate) indexed: u64,
    /// The first, in the order of their labels.
    reasons: BTreeMap<L, String>,
    others: Vec<L>,
}

impl<L: Ord + Display> Tally<L> {
    pub(crate) fn new() -> Self {
        Self { indexed: 0, reasons: BTreeMap::new(), others: Vec::new() }
    }

    pub(crate) fn settle(&mut self, label: L, refusal: Option<String>) {
        let Some(reason) = refusal else { return self.indexed += 1 };
        if self.reasons.contains_key(&label) {
            return self.others.push(label);
        }
        self.reasons.insert(label, reason);
        if self.reasons.len() > MAX_REASONS {
            self.others.extend(self.reasons.pop_last().map(|(label, _)| label));
        }
    }

    pub(crate) fn refused(&self) -> usize {
        self.reasons.len() + self.others.len()
    }

    /// Names each refused document on standard error. `follows` says whether two labels are next to each other.
    pub(crate) fn print_refusals(&self, noun: &str, follows: impl Fn(&L, &L) -> bool) {
        self.reasons.iter().for_each(|(label, reason)| eprintln!("{noun} {label}: {reason}"));
        let runs = self.others.iter().sorted().map(|label| (label, label));
        let runs = runs.coalesce(|a, b| if follows(a.1, b.0) { Ok((a.0, b.1)) } else { Err((a, b)) });
        let mut runs = runs.map(|(from, to)| if from == to { from.to_string() } else { format!("{from}-{to}") });
        if !self.others.is_empty() {
            eprintln!("also refused: {noun}s {}", runs.join(", "));
        }
    }
}
