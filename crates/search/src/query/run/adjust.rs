//! The matches of a clause, with scores that functions of each document have changed.
//!
//! Nothing bounds what a function gives, so every match is scored. Each function takes a window's documents at once.
//! Without a function scores stay as they are, and a `min_score` is a floor for the clause to skip by.

use std::sync::{Arc, OnceLock};

use engine::SegmentView;
use serde::{Deserialize, Serialize};
use tantivy::DocId;

use super::matcher::{Clause, Matcher, Size, Worth};
use super::node::{Leaf, Node};
use super::scorer;
use super::window::{SIZE, Scores, Slots, Window, slot};

/// Scoring a document takes about as long as reading this many postings.
const SCORING_COST: u64 = 16;

/// The first reason why a match could not be scored. A matcher cannot fail, so it leaves that here.
pub(in crate::query) type Faults = Arc<OnceLock<String>>;

/// A number for each document.
pub(in crate::query) trait Factor: Send + Sync {
    /// Fills `values` with those of `docs`, or says why one of them has none.
    fn fill(&self, segment: &SegmentView, docs: &[DocId], values: &mut [f64]) -> Result<(), String>;
}

#[derive(Clone)]
pub(in crate::query) struct Function {
    /// Without one, every document has 1.
    pub(in crate::query) factor: Option<Arc<dyn Factor>>,
    pub(in crate::query) weight: f32,
}

/// How the functions that apply to a document give one number. If none applies, that is 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::query) enum ScoreMode {
    #[default]
    Multiply,
    Sum,
    /// Weighted.
    Avg,
    First,
    Max,
    Min,
}

/// How that number and the clause's score give the new score.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::query) enum BoostMode {
    #[default]
    Multiply,
    Replace,
    Sum,
    Avg,
    Max,
    Min,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::query) struct Adjustment {
    pub(in crate::query) score_mode: ScoreMode,
    pub(in crate::query) boost_mode: BoostMode,
    pub(in crate::query) max_boost: Option<f32>,
    /// Matches that end up with less are dropped.
    pub(in crate::query) min_score: Option<f32>,
}

impl Adjustment {
    /// Each function applies where its unscored node matches. Unless `scored`, the new scores only serve `min_score`.
    pub(in crate::query) fn of(
        self,
        node: Node,
        functions: Vec<(Node, Function)>,
        scored: bool,
        faults: &Faults,
    ) -> Node {
        if matches!(node, Node::Nothing) || functions.is_empty() && self.min_score.is_none() {
            return node;
        }
        Node::leaf(Adjusted { node, functions, adjustment: self, scored, faults: Arc::clone(faults) })
    }

    /// Takes in the value of one more function.
    #[inline]
    fn add(&self, so_far: Option<f64>, value: f64) -> f64 {
        so_far.map_or(value, |so_far| match self.score_mode {
            ScoreMode::Multiply => so_far * value,
            ScoreMode::Sum | ScoreMode::Avg => so_far + value,
            ScoreMode::First => so_far,
            ScoreMode::Max => so_far.max(value),
            ScoreMode::Min => so_far.min(value),
        })
    }

    /// `weight` is that of the functions that gave `total`.
    #[inline]
    fn score(&self, score: f64, total: Option<f64>, weight: f64) -> f32 {
        let factor = match (total, self.score_mode) {
            (None, _) => 1.0,
            (_, ScoreMode::Sum | ScoreMode::Avg) if weight == 0.0 => 1.0,
            (Some(total), ScoreMode::Avg) => total / weight,
            (Some(total), _) => total,
        };
        let factor = factor.clamp(f64::NEG_INFINITY, self.max_boost.unwrap_or(f32::MAX).into());
        let adjusted = match self.boost_mode {
            BoostMode::Multiply => score * factor,
            BoostMode::Replace => factor,
            BoostMode::Sum => score + factor,
            BoostMode::Avg => (score + factor) / 2.0,
            BoostMode::Max => score.max(factor),
            BoostMode::Min => score.min(factor),
        };
        (adjusted as f32).clamp(f32::NEG_INFINITY, f32::MAX)
    }
}

struct Adjusted {
    node: Node,
    functions: Vec<(Node, Function)>,
    adjustment: Adjustment,
    scored: bool,
    faults: Faults,
}

impl Leaf for Adjusted {
    fn open(&self, segment: &SegmentView, number: usize) -> Option<Clause> {
        let clause = self.node.open(segment, number)?;
        let mut functions = Vec::new();
        for (filter, function) in &self.functions {
            let applied = |filter| Applied { filter, matched: Slots::EMPTY, function: function.clone() };
            functions.extend(filter.open(segment, number).map(applied));
        }
        let mut adjuster = Adjuster {
            clause,
            functions,
            has_functions: !self.functions.is_empty(),
            adjustment: self.adjustment,
            kept: self.adjustment.min_score.map(|_| Box::new([0.0; SIZE])),
            scored: self.scored,
            segment: segment.clone(),
            faults: Arc::clone(&self.faults),
            threshold: f32::NEG_INFINITY,
        };
        adjuster.skip_up_to(self.adjustment.min_score.map_or(f32::NEG_INFINITY, f32::next_down));
        Some(Clause::new(adjuster))
    }

    fn scores(&self) -> bool {
        self.scored
    }

    fn count(&self, segment: &SegmentView, number: usize) -> Option<u32> {
        if self.adjustment.min_score.is_some() { None } else { self.node.known_count(segment, number) }
    }

    fn may_match(&self, segment: &SegmentView, zone: usize) -> bool {
        self.node.may_match(segment, zone)
    }
}

struct Applied {
    filter: Clause,
    /// In the last window.
    matched: Slots,
    function: Function,
}

struct Adjuster {
    clause: Clause,
    /// Those that apply anywhere in the segment.
    functions: Vec<Applied>,
    has_functions: bool,
    adjustment: Adjustment,
    /// With a `min_score`, narrowing works out the scores of a window, and keeps them here.
    kept: Option<Box<[f32; SIZE]>>,
    scored: bool,
    segment: SegmentView,
    faults: Faults,
    /// The clause may drop what scores no more.
    threshold: f32,
}

impl Adjuster {
    fn skip_up_to(&mut self, threshold: f32) {
        if !self.has_functions && threshold > self.threshold {
            self.threshold = threshold;
            self.clause.raise_floor(scorer::floor(threshold));
        }
    }

    fn for_each_score(&self, window: Window, docs: &Slots, mut visit: impl FnMut(usize, f32)) {
        let mut scores = [0.0; SIZE];
        self.clause.add_scores(window, docs, &mut scores);
        if !self.has_functions {
            return docs.for_each(|slot| visit(slot, scores[slot] as f32));
        }
        // What is wrong with a dead document is no fault.
        let mut wanted = *docs;
        if self.segment.has_deletes() {
            wanted.retain(|slot| self.segment.is_live(window.doc(slot)));
        }
        // Not on the stack, since these nest.
        let (mut totals, mut weights) = (vec![None; SIZE], vec![0.0; SIZE]);
        let (mut listed, mut values) = (vec![0; wanted.len()], vec![0.0; wanted.len()]);
        for Applied { matched, function, .. } in &self.functions {
            let mut applies = wanted;
            applies &= matched;
            if self.adjustment.score_mode == ScoreMode::First {
                wanted -= matched;
            }
            let count = applies.list(window, 0, &mut listed);
            let (listed, values) = (&listed[..count], &mut values[..count]);
            match &function.factor {
                Some(factor) => factor.fill(&self.segment, listed, values).unwrap_or_else(|fault| self.fail(fault)),
                None => values.fill(1.0),
            }
            for (slot, value) in listed.iter().map(|&doc| slot(doc)).zip(&*values) {
                totals[slot] = Some(self.adjustment.add(totals[slot], value * f64::from(function.weight)));
                weights[slot] += f64::from(function.weight);
            }
        }
        docs.for_each(|slot| {
            let score = self.adjustment.score(scores[slot], totals[slot], weights[slot]);
            if score.is_nan() || score < 0.0 {
                self.fail(format!("[function_score] gave a document the score [{score}], and none may be below 0"));
            }
            visit(slot, score.max(0.0));
        });
    }

    #[cold]
    fn fail(&self, fault: String) {
        self.faults.get_or_init(|| fault);
    }
}

impl Matcher for Adjuster {
    fn size(&self) -> Size {
        let size = self.clause.size();
        Size { cost: size.cost + if self.kept.is_some() { size.matches * SCORING_COST } else { 0 }, ..size }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        self.clause.next_window(from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        self.clause.narrow(window, docs);
        for applied in &mut self.functions {
            applied.matched = *docs;
            applied.filter.narrow(window, &mut applied.matched);
        }
        if let Some(min_score) = self.adjustment.min_score.filter(|_| !docs.is_empty())
            && let Some(mut kept) = self.kept.take()
        {
            self.for_each_score(window, docs, |slot, score| kept[slot] = score);
            docs.retain(|slot| kept[slot] >= min_score);
            self.kept = Some(kept);
        }
    }

    fn add_scores(&self, window: Window, docs: &Slots, scores: &mut Scores) {
        match &self.kept {
            _ if !self.scored => {}
            Some(kept) => docs.for_each(|slot| scores[slot] += f64::from(kept[slot])),
            None => self.for_each_score(window, docs, |slot, score| scores[slot] += f64::from(score)),
        }
    }

    fn max_score(&self) -> f64 {
        match (self.scored, self.has_functions) {
            (false, _) => 0.0,
            (true, true) => f64::INFINITY,
            // Scores leave as `f32`, and a bound may be a hair below the sum that it stands for.
            (true, false) => ((self.clause.max_score() * (1.0 + 1e-12)) as f32).into(),
        }
    }

    fn tighten(&mut self, worth: Worth) {
        if self.scored && !self.has_functions {
            self.clause.tighten(worth);
        }
    }

    fn raise_floor(&mut self, floor: f64) {
        let nearest = floor as f32;
        if self.scored {
            self.skip_up_to(if f64::from(nearest) > floor { nearest.next_down() } else { nearest });
        }
    }
}
