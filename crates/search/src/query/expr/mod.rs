//! A query that is bound to a shard's mapping: its texts are analyzed, and its values read by their fields' types.
//!
//! It has the shape of the query that Elasticsearch builds for Lucene, because `minimum_should_match` and scores depend
//! on that shape. It is [compiled](compile) to be run, and also [shown](show), [explained](explain) and searched for
//! what to [highlight](sought).

mod compile;
mod explain;
mod show;
mod sought;

use foldhash::HashMap;
use mapping::{Field, FieldId, Nested};
use serde::{Deserialize, Serialize};

pub(super) use self::compile::{Boost, Compiler};
pub(crate) use self::explain::{Explainer, Explanation, Names};
pub(crate) use self::sought::{Sought, What};
use super::run::{Adjustment, Function, JoinMode, Node, Pattern};
use super::should_match::ShouldMatch;

#[derive(Clone)]
pub(super) enum Expr<'a> {
    Nothing,
    Everything,

    // These score by the field's similarity.
    /// Of a text or a keyword. It may be told how many documents to count as having it.
    Term(&'a Field, Vec<u8>, Option<u64>),
    Flag(&'a Field, bool),
    /// Any of the terms in any of the text fields, as if they were one term in one field. Each field has a weight.
    Summed(Vec<(&'a Field, f32)>, Vec<Vec<u8>>),
    /// Any of some rows of words. With a slop there is one.
    Phrase(&'a Field, Vec<Row>, u32),

    // These score 1. Their strings only describe them.
    Terms(&'a Field, Vec<Vec<u8>>),
    Pattern(&'a Field, Pattern, String),
    /// An unscored node.
    Filter(Node, String),
    Constant(Box<Expr<'a>>),

    Bool(Bool<'a>),
    /// Any of these. The best score counts whole, and the others by this share.
    Best(Vec<Expr<'a>>, f32),
    /// As many of these as a number field says.
    Enough(Vec<Expr<'a>>, &'a Field),
    Boosted(Box<Expr<'a>>, f32),
    Adjusted(Box<Expr<'a>>, Vec<Scorer<'a>>, Adjustment),
    /// The terms that something stands for; that `Pattern`, or `Phrase` with an unfinished word; and its description.
    Expanded(Box<Expr<'a>>, Box<Expr<'a>>, String),
    Named(Box<Expr<'a>>, String),
    /// The inner query is asked of the objects of a path.
    Nested(Box<Expr<'a>>, Nested<'a>, JoinMode),
}

/// Words by their position, each with the terms that may stand for it.
pub(super) type Row = Vec<(u32, Vec<Vec<u8>>)>;

#[derive(Clone, Default)]
pub(super) struct Bool<'a> {
    pub(super) clauses: Vec<(Role, Expr<'a>)>,
    /// How many optional clauses must match. Without required ones, it is at least one.
    pub(super) needed: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    Must,
    Filter,
    Should,
    MustNot,
}

/// A term of a field, and the number of documents that it is told to count as having it.
type Counted<'e> = ((FieldId, &'e [u8]), &'e mut Option<u64>);

/// One function of a `function_score`.
#[derive(Clone)]
pub(super) struct Scorer<'a> {
    pub(super) filter: Expr<'a>,
    pub(super) function: Function,
    pub(super) description: String,
}

impl Role {
    /// That of the words of a text.
    pub(super) fn of_words(needs_all: bool) -> Self {
        if needs_all { Self::Must } else { Self::Should }
    }
}

impl<'a> Expr<'a> {
    /// `node` must be unscored.
    pub(super) fn filter(node: Node, description: String) -> Self {
        Self::Filter(node, description)
    }

    pub(super) fn joined(role: Role, clauses: impl IntoIterator<Item = Self>) -> Self {
        Self::Bool(Bool { clauses: clauses.into_iter().map(|clause| (role, clause)).collect(), needed: 0 })
    }

    /// `None` if there are no options.
    pub(super) fn best(mut options: Vec<Self>, tie_breaker: f32) -> Option<Self> {
        if options.len() > 1 { Some(Self::Best(options, tie_breaker)) } else { options.pop() }
    }

    pub(super) fn boosted(self, boost: f32) -> Self {
        if boost == 1.0 { self } else { Self::Boosted(Box::new(self), boost) }
    }

    pub(super) fn constant(self) -> Self {
        Self::Constant(Box::new(self))
    }

    /// It changes only a `Bool`, so a text of one word needs that word whatever is asked for.
    pub(super) fn needing(self, should_match: Option<&ShouldMatch>) -> Self {
        let Self::Bool(mut bool) = self else { return self };
        bool.needed = should_match.map_or(bool.needed, |spec| spec.of(bool.count(Role::Should)));
        if bool.needed <= 1 {
            bool.agree_on_doc_freqs();
        }
        Self::Bool(bool)
    }

    /// The queries that it holds and that are asked of the same documents, each with its part in it.
    fn parts(&self) -> Vec<(Role, &Self)> {
        match self {
            Self::Nothing | Self::Everything | Self::Term(..) | Self::Flag(..) | Self::Summed(..) => Vec::new(),
            Self::Phrase(..) | Self::Terms(..) | Self::Pattern(..) | Self::Filter(..) => Vec::new(),
            Self::Nested(..) => Vec::new(),
            Self::Constant(inner) => vec![(Role::Filter, inner)],
            Self::Bool(bool) => bool.clauses.iter().map(|(role, clause)| (*role, clause)).collect(),
            Self::Best(options, _) | Self::Enough(options, _) => {
                options.iter().map(|one| (Role::Should, one)).collect()
            }
            Self::Boosted(inner, _) | Self::Adjusted(inner, ..) | Self::Expanded(inner, ..) | Self::Named(inner, _) => {
                vec![(Role::Must, inner)]
            }
        }
    }
}

impl<'a> Bool<'a> {
    fn count(&self, role: Role) -> usize {
        self.clauses.iter().filter(|clause| clause.0 == role).count()
    }

    /// Lucene merges optional clauses with one term, and scores them all by the first's number of documents. That
    /// shows where two fuzzy words have a term in common.
    fn agree_on_doc_freqs(&mut self) {
        let mut terms = Vec::new();
        self.optional_terms(&mut terms);
        if terms.iter().any(|(_, doc_freq)| doc_freq.is_some()) {
            let mut firsts = HashMap::default();
            terms.into_iter().for_each(|(term, doc_freq)| *doc_freq = *firsts.entry(term).or_insert(*doc_freq));
        }
    }

    /// Those of its optional clauses, and of any that is itself only a choice.
    fn optional_terms<'e>(&'e mut self, terms: &mut Vec<Counted<'e>>) {
        for (_, clause) in self.clauses.iter_mut().filter(|(role, _)| *role == Role::Should) {
            let is_boosted = matches!(clause, Expr::Boosted(..));
            let clause = match clause {
                Expr::Boosted(inner, _) | Expr::Expanded(inner, ..) => &mut **inner,
                clause => clause,
            };
            match clause {
                Expr::Term(field, term, doc_freq) => terms.push(((field.id, &term[..]), doc_freq)),
                Expr::Bool(inner) if !is_boosted && inner.is_choice() => inner.optional_terms(terms),
                _ => {}
            }
        }
    }

    fn is_choice(&self) -> bool {
        self.needed <= 1 && self.count(Role::Should) == self.clauses.len()
    }

    /// Makes one that only excludes documents match all others, and not none.
    pub(super) fn or_all_others(mut self) -> Expr<'a> {
        if !self.clauses.is_empty() && self.count(Role::MustNot) == self.clauses.len() {
            self.clauses.push((Role::Filter, Expr::Everything));
            self.needed = 0;
        }
        Expr::Bool(self)
    }
}
