//! A query bound to a checkpoint, as a tree that is simplified as it is built.

use std::sync::Arc;

use engine::SegmentView;
use tantivy::TERMINATED;

use super::best::Best;
use super::conjunction::Conjunction;
use super::disjunction::{Disjunction, Quota};
use super::matcher::{Clause, Everything};
use super::scorer::Walk;
use super::unary::{Constant, Not, Optional};
use crate::Halt;

/// A clause that the tree does not look into.
pub(in crate::query) trait Leaf: Send + Sync {
    /// Starts on the segment with this number. `None` if nothing there matches.
    fn open(&self, segment: &SegmentView, number: usize) -> Option<Clause>;

    /// Whether its matches score anything but 0.
    fn scores(&self) -> bool {
        false
    }

    /// The number of matches in a segment, if it is known without finding them.
    fn count(&self, _segment: &SegmentView, _number: usize) -> Option<u32> {
        None
    }

    /// False if the zone is known to have no match, without reading any of it.
    fn may_match(&self, _segment: &SegmentView, _zone: usize) -> bool {
        true
    }
}

/// A match scores the sum of the constants and scoring leaves that it matches.
#[derive(Clone)]
pub(in crate::query) enum Node {
    Nothing,
    Everything,
    Leaf(Arc<dyn Leaf>),
    Constant(Box<Node>, f32),
    Not(Box<Node>),
    /// Everything, scored by the node.
    Optional(Box<Node>),
    AllOf(Vec<Node>),
    /// At least this many: from one, and fewer than all.
    AnyOf(Vec<Node>, usize),
    /// As many as each document asks for, and at least one.
    EnoughOf(Vec<Node>, Quota),
    /// Any of these. The best score counts whole, and the others by this share, which is below 1.
    BestOf(Vec<Node>, f32),
}

impl Node {
    pub(in crate::query) fn leaf(leaf: impl Leaf + 'static) -> Self {
        Self::Leaf(Arc::new(leaf))
    }

    /// `node` must be unscored.
    pub(in crate::query) fn constant(node: Self, score: f32) -> Self {
        if score == 0.0 || matches!(node, Self::Nothing) { node } else { Self::Constant(Box::new(node), score) }
    }

    /// `node` must be unscored.
    pub(in crate::query) fn not(node: Self) -> Self {
        match node {
            Self::Nothing => Self::Everything,
            Self::Everything => Self::Nothing,
            Self::Not(inner) => *inner,
            node => Self::Not(Box::new(node)),
        }
    }

    pub(in crate::query) fn all_of(nodes: Vec<Self>) -> Self {
        let mut flat = Vec::with_capacity(nodes.len());
        for node in nodes {
            match node {
                Self::Nothing => return Self::Nothing,
                Self::Everything => {}
                Self::AllOf(inner) => flat.extend(inner),
                node => flat.push(node),
            }
        }
        if flat.len() > 1 { Self::AllOf(flat) } else { flat.pop().unwrap_or(Self::Everything) }
    }

    /// The documents that match at least `needed` of `nodes`. If that is none, `nodes` only add to scores.
    pub(in crate::query) fn any_of(nodes: Vec<Self>, needed: usize) -> Self {
        let mut flat = Vec::with_capacity(nodes.len());
        for node in nodes {
            match node {
                Self::Nothing => {}
                Self::AnyOf(inner, 1) if needed <= 1 => flat.extend(inner),
                node => flat.push(node),
            }
        }
        match needed {
            0 if flat.iter().all(|node| node.constant_score() == Some(0.0)) => Self::Everything,
            0 => Self::Optional(Box::new(Self::any_of(flat, 1))),
            _ if needed > flat.len() => Self::Nothing,
            _ if needed == flat.len() => Self::all_of(flat),
            _ => Self::AnyOf(flat, needed),
        }
    }

    pub(in crate::query) fn best_of(mut nodes: Vec<Self>, tie_breaker: f32) -> Self {
        nodes.retain(|node| !matches!(node, Self::Nothing));
        let scoring = nodes.iter().filter(|node| node.constant_score() != Some(0.0)).count();
        if scoring > 1 && tie_breaker < 1.0 { Self::BestOf(nodes, tie_breaker) } else { Self::any_of(nodes, 1) }
    }

    pub(super) fn matches_all(&self) -> bool {
        match self {
            Self::Everything | Self::Optional(_) => true,
            Self::Nothing | Self::Leaf(_) | Self::Not(_) | Self::EnoughOf(..) | Self::BestOf(..) => false,
            Self::Constant(node, _) => node.matches_all(),
            Self::AllOf(nodes) => nodes.iter().all(Self::matches_all),
            Self::AnyOf(nodes, needed) => nodes.iter().filter(|node| node.matches_all()).count() >= *needed,
        }
    }

    pub(super) fn constant_score(&self) -> Option<f64> {
        match self {
            Self::Nothing | Self::Everything | Self::Not(_) => Some(0.0),
            Self::Leaf(leaf) => (!leaf.scores()).then_some(0.0),
            Self::Constant(_, score) => Some((*score).into()),
            Self::Optional(_) | Self::BestOf(..) => None,
            Self::AllOf(nodes) => nodes.iter().map(Self::constant_score).sum(),
            Self::AnyOf(nodes, _) | Self::EnoughOf(nodes, _) => {
                nodes.iter().all(|node| node.constant_score() == Some(0.0)).then_some(0.0)
            }
        }
    }

    pub(super) fn may_match(&self, segment: &SegmentView, zone: usize) -> bool {
        match self {
            Self::Nothing => false,
            Self::Everything | Self::Not(_) | Self::Optional(_) => true,
            Self::Leaf(leaf) => leaf.may_match(segment, zone),
            Self::Constant(node, _) => node.may_match(segment, zone),
            Self::AllOf(nodes) => nodes.iter().all(|node| node.may_match(segment, zone)),
            Self::AnyOf(nodes, _) | Self::EnoughOf(nodes, _) | Self::BestOf(nodes, _) => {
                nodes.iter().any(|node| node.may_match(segment, zone))
            }
        }
    }

    pub(super) fn known_count(&self, segment: &SegmentView, number: usize) -> Option<u32> {
        match self {
            Self::Constant(node, _) => node.known_count(segment, number),
            Self::Leaf(leaf) => leaf.count(segment, number),
            _ => None,
        }
    }

    /// How many matches a segment is known to have at least, dead ones among them.
    pub(super) fn least_count(&self, segment: &SegmentView, number: usize) -> u32 {
        let least = |node: &Self| node.least_count(segment, number);
        let lacking = |node| segment.max_doc() - least(node);
        match self {
            Self::Everything | Self::Optional(_) => segment.max_doc(),
            Self::Constant(node, _) => least(node),
            Self::AnyOf(nodes, 1) | Self::BestOf(nodes, _) => nodes.iter().map(least).max().unwrap_or(0),
            Self::AllOf(nodes) => {
                let left = nodes
                    .iter()
                    .try_fold(segment.max_doc(), |left, node| left.checked_sub(lacking(node)).filter(|&left| left > 0));
                left.unwrap_or(0)
            }
            Self::Not(node) => node.known_count(segment, number).map_or(0, |count| segment.max_doc() - count),
            Self::Leaf(leaf) => leaf.count(segment, number).unwrap_or(0),
            Self::Nothing | Self::AnyOf(..) | Self::EnoughOf(..) => 0,
        }
    }

    /// The number of matches in a segment, dead ones among them.
    pub(in crate::query) fn count(&self, segment: &SegmentView, number: usize) -> u32 {
        self.known_count(segment, number)
            .unwrap_or_else(|| self.walk(segment, number, &Halt::NEVER).map_or(0, Walk::count))
    }

    pub(in crate::query) fn has_match(&self, segment: &SegmentView, number: usize) -> bool {
        self.walk(segment, number, &Halt::NEVER).is_some_and(|walk| walk.into_scorer().doc() != TERMINATED)
    }

    pub(super) fn walk(&self, segment: &SegmentView, number: usize, halt: &Halt) -> Option<Walk> {
        self.open_until(segment, number, halt).map(|root| Walk::new(root, segment.max_doc(), halt.clone()))
    }

    pub(super) fn open(&self, segment: &SegmentView, number: usize) -> Option<Clause> {
        self.open_until(segment, number, &Halt::NEVER)
    }

    /// Opening a leaf may read a whole dictionary. Once `halt` is due the rest are left out, so the clause must not run.
    fn open_until(&self, segment: &SegmentView, number: usize, halt: &Halt) -> Option<Clause> {
        let max_doc = segment.max_doc();
        let open = |node: &Self| node.open_until(segment, number, halt);
        let present = |nodes: &[Self]| Vec::from_iter(nodes.iter().filter_map(open));
        let everything = || Clause::new(Everything(max_doc));
        match self {
            Self::Nothing => None,
            Self::Everything => Some(everything()),
            Self::Leaf(_) if halt.is_due() => None,
            Self::Leaf(leaf) => leaf.open(segment, number),
            Self::Constant(node, score) => open(node).map(|clause| Clause::new(Constant(clause, (*score).into()))),
            Self::Not(node) => Some(open(node).map_or_else(everything, |clause| Clause::new(Not { clause, max_doc }))),
            Self::Optional(node) => {
                Some(open(node).map_or_else(everything, |clause| Clause::new(Optional::new(clause, max_doc))))
            }
            Self::AllOf(nodes) => {
                let clauses = nodes.iter().map(open).collect::<Option<_>>();
                clauses.map(|clauses| Clause::new(Conjunction::new(clauses)))
            }
            Self::BestOf(nodes, tie_breaker) => match present(nodes) {
                clauses if clauses.len() > 1 => Some(Clause::new(Best::new(clauses, *tie_breaker, max_doc))),
                mut clauses => clauses.pop(),
            },
            Self::EnoughOf(nodes, quota) => Some(present(nodes))
                .filter(|clauses| !clauses.is_empty())
                .map(|clauses| Clause::new(Disjunction::new(clauses, 1, max_doc).with_quota(segment, quota))),
            Self::AnyOf(nodes, needed) => {
                let mut clauses = present(nodes);
                match clauses.len() {
                    present if present < *needed => None,
                    1 => clauses.pop(),
                    _ => Some(Clause::new(Disjunction::new(clauses, *needed, max_doc))),
                }
            }
        }
    }
}
