//! The documents that match at least a number of some clauses.
//!
//! Under a floor, the weakest clauses cannot pass it even together. They then only follow: they add to the scores of
//! the documents that the others find.

use engine::SegmentView;
use mapping::{FieldId, FieldKind};

use super::matcher::{Clause, Matcher, Size, Total, Worth, share_floor};
use super::window::{SIZE, Scores, Slots, Window};

pub(super) struct Disjunction {
    options: Vec<Choice>,
    needed: usize,
    /// Where each document says how many it needs.
    quota: Option<(SegmentView, Quota)>,
    /// The options by number: first those that lead, then those that follow, the strongest first.
    order: Vec<usize>,
    leaders: usize,
    size: Size,
    tightened: bool,
}

/// A number field whose least value is how many clauses a document must match. One without a value matches none.
#[derive(Clone)]
pub(in crate::query) struct Quota(pub(in crate::query) FieldId, pub(in crate::query) FieldKind);

struct Choice {
    clause: Clause,
    /// What it matched in the last window.
    matched: Slots,
    /// Whether no document passes the floor without it.
    vital: bool,
    /// Whether no document passes the floor with it alone.
    weak: bool,
}

impl Disjunction {
    /// `needed` is from 1 to the number of clauses.
    pub(super) fn new(clauses: Vec<Clause>, needed: usize, max_doc: u32) -> Self {
        let size = Size::of_any(&clauses, max_doc);
        let mut order: Vec<_> = (0..clauses.len()).collect();
        order.sort_by_key(|&number| clauses[number].size().cost);
        // A match lacks too few clauses to be without all of the cheapest ones.
        let leaders = clauses.len() - needed + 1;
        let options =
            clauses.into_iter().map(|clause| Choice { clause, matched: Slots::EMPTY, vital: false, weak: false });
        Self { options: options.collect(), needed, quota: None, order, leaders, size, tightened: false }
    }

    pub(super) fn with_quota(self, segment: &SegmentView, quota: &Quota) -> Self {
        Self { quota: Some((segment.clone(), quota.clone())), ..self }
    }

    fn drop_those_with_one_weak(&self, docs: &mut Slots) {
        let (mut seen, mut kept) = (Slots::EMPTY, Slots::EMPTY);
        for option in &self.options {
            let mut enough = option.matched;
            if option.weak {
                enough &= &seen;
            }
            kept |= &enough;
            seen |= &option.matched;
        }
        *docs &= &kept;
    }

    fn keep_those_with_enough(&self, window: Window, docs: &mut Slots) {
        let mut counts = [0_u16; SIZE];
        for option in &self.options {
            option.matched.for_each(|slot| counts[slot] += 1);
        }
        let Some((segment, Quota(field, kind))) = &self.quota else {
            return docs.retain(|slot| usize::from(counts[slot]) >= self.needed);
        };
        let column = segment.column(*field);
        let needed = |slot| Some(kind.to_f64(column?.first(window.doc(slot))?).trunc());
        docs.retain(|slot| needed(slot).is_some_and(|needed| f64::from(counts[slot]) >= needed));
    }
}

impl Matcher for Disjunction {
    fn size(&self) -> Size {
        self.size
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        self.order[..self.leaders].iter().filter_map(|&number| self.options[number].clause.next_window(from)).min()
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let (leaders, followers) = self.order.split_at(self.leaders);
        let mut found = Slots::EMPTY;
        for &number in leaders {
            let option = &mut self.options[number];
            option.matched = *docs;
            option.clause.narrow(window, &mut option.matched);
            found |= &option.matched;
        }
        *docs = found;
        for &number in followers {
            let option = &mut self.options[number];
            option.matched = *docs;
            option.clause.narrow(window, &mut option.matched);
            if option.vital {
                *docs = option.matched;
            }
        }
        if !docs.is_empty() && leaders.iter().any(|&number| self.options[number].weak) {
            self.drop_those_with_one_weak(docs);
        }
        if (self.needed > 1 || self.quota.is_some()) && !docs.is_empty() {
            self.keep_those_with_enough(window, docs);
        }
    }

    fn add_scores(&self, window: Window, docs: &Slots, scores: &mut Scores) {
        for option in &self.options {
            let mut matched = option.matched;
            matched &= docs;
            option.clause.add_scores(window, &matched, scores);
        }
    }

    fn max_score(&self) -> f64 {
        self.options.iter().map(|option| option.clause.max_score()).sum()
    }

    fn tighten(&mut self, worth: Worth) {
        self.tightened = true;
        self.options.iter_mut().for_each(|option| option.clause.tighten(worth));
    }

    fn raise_floor(&mut self, floor: f64) {
        if floor <= 0.0 {
            return;
        }
        let worth = (!std::mem::replace(&mut self.tightened, true)).then(|| Worth::for_floor(floor));
        share_floor(self.options.iter_mut().map(|option| &mut option.clause), floor, worth);
        let most: Vec<_> = self.options.iter().map(|option| option.clause.max_score()).collect();
        let total = Total::of(most.iter().copied());
        for (option, &most) in self.options.iter_mut().zip(&most) {
            (option.vital, option.weak) = (total.without(most) <= floor, most <= floor);
        }

        let mut order = self.order.clone();
        order.sort_by(|&a, &b| most[b].total_cmp(&most[a]));
        let sums = order.iter().rev().scan(0.0, |sum, &number| {
            *sum += most[number];
            Some(*sum)
        });
        let leaders = order.len() - sums.take_while(|&sum| sum <= floor).count();
        if leaders <= self.leaders {
            (self.order, self.leaders) = (order, leaders);
        }
    }
}
