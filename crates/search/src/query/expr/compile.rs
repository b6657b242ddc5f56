//! Makes a bound query runnable: looks its terms up, weighs them by the statistics, and pushes boosts down to them.

use std::sync::Arc;

use engine::TermStats;
use foldhash::HashMap;
use mapping::{Field, FieldId, FieldKind, Nested, code};

use super::{Bool, Expr, Role, Row, Scorer};
use crate::query::run::{
    self, Adjustment, Bm25, Choice, ColumnValues, Documents, Evidence, Faults, Formula, JoinMode, Node, Parents,
    Phrase, Quota, Summed, Term, Word,
};
use crate::{Error, Shard};

/// Boosts multiply down a query. Below this, no sum of scores overflows.
const MAX_BOOST: f32 = 1e30;

/// The factor on a query's scores, if they are needed at all.
#[derive(Clone, Copy)]
pub(in crate::query) struct Boost(Option<f32>);

impl Boost {
    pub(in crate::query) const ONE: Self = Self(Some(1.0));
    pub(in crate::query) const UNSCORED: Self = Self(None);

    pub(in crate::query) fn of_root(scored: bool) -> Self {
        if scored { Self::ONE } else { Self::UNSCORED }
    }

    pub(in crate::query) fn factor(self) -> Option<f32> {
        self.0
    }

    pub(in crate::query) fn times(self, boost: f32) -> Result<Self, Error> {
        let product = self.0.map(|outer| outer * boost);
        if product > Some(MAX_BOOST) {
            return Err(Error::IllegalArgument(format!("[boost] may multiply to at most {MAX_BOOST:e}")));
        }
        Ok(Self(product.filter(|product| *product > 0.0)))
    }

    /// Gives every match of the unscored `node` this boost as its score.
    pub(in crate::query) fn constant(self, node: Node) -> Node {
        Node::constant(node, self.0.unwrap_or(0.0))
    }
}

pub(in crate::query) struct Compiler<'a> {
    pub(in crate::query) shard: Shard<'a>,
    pub(in crate::query) faults: Faults,
    formulas: HashMap<FieldId, Arc<Formula>>,
    /// What the last leaf that scores by its field's similarity was weighed by.
    pub(super) weighed: Option<(Arc<Formula>, Vec<u64>)>,
}

impl<'a> Compiler<'a> {
    pub(in crate::query) fn new(shard: &Shard<'a>) -> Self {
        Self { shard: *shard, faults: Faults::default(), formulas: HashMap::default(), weighed: None }
    }

    pub(in crate::query) fn node(&mut self, expr: &Expr<'a>, boost: Boost) -> Result<Node, Error> {
        let checkpoint = self.shard.checkpoint;
        Ok(match expr {
            Expr::Nothing => Node::Nothing,
            Expr::Everything => boost.constant(Node::Everything),
            _ if let Some(holds) = expr.on_constant() => {
                boost.constant(if holds { Node::Everything } else { Node::Nothing })
            }
            Expr::Term(field, ..) | Expr::Phrase(field, ..) if boost.0.is_some() && !field.indexed => {
                boost.constant(self.node(expr, Boost::UNSCORED)?)
            }
            Expr::Term(field, term, doc_freq) => self.term(field, term, *doc_freq, boost),
            Expr::Flag(field, value) => self.flag(field, *value, boost),
            Expr::Summed(fields, terms) => self.summed(fields, terms, boost),
            Expr::Phrase(field, rows, slop) => self.phrase(field, rows, *slop, boost),
            Expr::Terms(field, terms) => boost.constant(Documents::with_terms(checkpoint, field, terms)),
            Expr::Pattern(field, pattern, _) => {
                boost.constant(Documents::with_pattern(checkpoint, field, pattern.clone()))
            }
            Expr::Filter(node, _) => boost.constant(node.clone()),
            Expr::Constant(inner) => boost.constant(self.node(inner, Boost::UNSCORED)?),
            Expr::Bool(bool) => self.bool(bool, boost)?,
            Expr::Best(options, tie_breaker) => Node::best_of(self.nodes(options, boost)?, *tie_breaker),
            Expr::Enough(options, field) => {
                Node::EnoughOf(self.nodes(options, boost)?, Quota(field.id, field.kind.clone()))
            }
            Expr::Boosted(inner, factor) => self.node(inner, boost.times(*factor)?)?,
            Expr::Adjusted(inner, scorers, adjustment) => self.adjusted(inner, scorers, *adjustment, boost)?,
            Expr::Expanded(inner, ..) | Expr::Named(inner, _) => self.node(inner, boost)?,
            Expr::Nested(inner, path, mode) => self.nested(inner, *path, *mode, boost)?,
        })
    }

    fn nested(&self, inner: &Expr<'a>, path: Nested<'a>, mode: JoinMode, boost: Boost) -> Result<Node, Error> {
        let objects = self.shard.within(Some(path));
        let mut compiler = Self { faults: self.faults.clone(), ..Self::new(&objects) };
        let boost = match mode {
            // Inner hits have scores, even where their parents take none from them.
            _ if self.shard.is_taking_statistics() => Boost::ONE,
            JoinMode::None => Boost::UNSCORED,
            _ => boost,
        };
        let inner = compiler.node(inner, boost)?;
        Ok(Parents::of(inner, objects.checkpoint, mode))
    }

    fn nodes(&mut self, exprs: &[Expr<'a>], boost: Boost) -> Result<Vec<Node>, Error> {
        exprs.iter().map(|expr| self.node(expr, boost)).collect()
    }

    fn bool(&mut self, bool: &Bool<'a>, boost: Boost) -> Result<Node, Error> {
        let (mut required, mut optional, mut excluded) = (Vec::new(), Vec::new(), Vec::new());
        for (role, clause) in &bool.clauses {
            match role {
                Role::Must => required.push(self.node(clause, boost)?),
                Role::Filter => required.push(self.node(clause, Boost::UNSCORED)?),
                Role::Should => optional.push(self.node(clause, boost)?),
                Role::MustNot => excluded.push(self.node(clause, Boost::UNSCORED)?),
            }
        }
        let needed = bool.needed.max(usize::from(required.is_empty()));
        required.extend([Node::any_of(optional, needed), Node::not(Node::any_of(excluded, 1))]);
        Ok(Node::all_of(required))
    }

    /// As in Elasticsearch, the boost goes to the inner query, and not to what the functions make of its scores.
    fn adjusted(
        &mut self,
        inner: &Expr<'a>,
        scorers: &[Scorer<'a>],
        adjustment: Adjustment,
        boost: Boost,
    ) -> Result<Node, Error> {
        let scored = boost.0.is_some();
        if !scored && adjustment.min_score.is_none() {
            return self.node(inner, boost);
        }
        let node = self.node(inner, if scored { boost } else { Boost::ONE })?;
        let function = |scorer: &Scorer<'a>| Ok((self.node(&scorer.filter, Boost::UNSCORED)?, scorer.function.clone()));
        let functions = scorers.iter().map(function).collect::<Result<_, Error>>()?;
        Ok(adjustment.of(node, functions, scored, &self.faults))
    }

    fn term(&mut self, field: &Field, term: &[u8], doc_freq: Option<u64>, boost: Boost) -> Node {
        let (found, counted) = self.find(field, term);
        let Some(boost) = boost.0 else { return found.map_or(Node::Nothing, Node::leaf) };
        let formula = self.formula(field);
        let bm25 = self.bm25(formula, vec![doc_freq.unwrap_or(counted)], boost);
        found.map_or(Node::Nothing, |found| match field.kind {
            FieldKind::Text { .. } => Node::leaf(found.scored_by(bm25)),
            _ => Node::constant(Node::leaf(found), bm25.score(Evidence::ONCE)),
        })
    }

    /// Booleans have no postings, so their statistics are counted from the column.
    fn flag(&mut self, field: &Field, value: bool, boost: Boost) -> Node {
        let having = |value: bool| {
            ColumnValues::codes(field.id, vec![code::from_i64(value.into())..=code::from_i64(value.into())])
        };
        let node = having(value);
        let Some(factor) = boost.0.filter(|_| field.indexed) else { return boost.constant(node) };
        let (mut stats, mut doc_freq) = (TermStats::default(), 0);
        for (number, segment) in self.shard.checkpoint.segments().iter().enumerate() {
            let Some(column) = segment.column(field.id) else { continue };
            let (docs, matches) =
                (column.zones().iter().map(|zone| zone.docs).sum::<u32>(), node.count(segment, number));
            // A value that a document repeats counts once.
            let terms =
                if column.values.num_vals() == docs { docs } else { matches + having(!value).count(segment, number) };
            stats = TermStats { docs: stats.docs + u64::from(docs), terms: stats.terms + u64::from(terms) };
            doc_freq += u64::from(matches);
        }
        let formula = Formula::new(field.similarity(), self.shard.field_stats(field, stats));
        let doc_freq = self.shard.doc_freq(field, &[value.into()], doc_freq);
        Node::constant(node, self.bm25(formula, vec![doc_freq], factor).score(Evidence::ONCE))
    }

    /// The terms count as being as common as the commonest, so that a rare synonym is not favoured.
    fn summed(&mut self, fields: &[(&Field, f32)], terms: &[Vec<u8>], boost: Boost) -> Node {
        let checkpoint = self.shard.checkpoint;
        let Some(factor) = boost.0.filter(|_| fields.iter().all(|(field, _)| field.indexed)) else {
            let nodes = fields.iter().map(|(field, _)| Documents::with_terms(checkpoint, field, terms));
            return boost.constant(Node::any_of(nodes.collect(), 1));
        };
        let (mut found, mut stats, mut doc_freq) = (Vec::new(), TermStats::default(), 0);
        for &(field, weight) in fields {
            let own = self.shard.field_stats(field, run::field_stats(checkpoint, field.id));
            stats.docs = stats.docs.max(own.docs);
            stats.terms += (own.terms as f64 * f64::from(weight)) as u64;
            for term in terms {
                let (term, docs) = self.find(field, term);
                found.extend(term.map(|term| (term, weight)));
                doc_freq = doc_freq.max(docs);
            }
        }
        let bm25 = self.bm25(Formula::new(fields[0].0.similarity(), stats), vec![doc_freq], factor);
        let fields = fields.iter().map(|(field, weight)| (field.id, *weight));
        Node::leaf(Summed { terms: found, fields: fields.collect(), bm25 })
    }

    /// The idf is the sum over the terms. If there are several rows, a term counts only once.
    fn phrase(&mut self, field: &Field, rows: &[Row], slop: u32, boost: Boost) -> Node {
        let mut numbers = HashMap::<&[Vec<u8>], usize>::default();
        let (mut texts, mut paths) = (Vec::new(), Vec::new());
        for row in rows {
            let mut path = Vec::new();
            for (position, terms) in row {
                let choice = *numbers.entry(terms).or_insert(texts.len());
                texts.extend((choice == texts.len()).then_some(terms));
                path.push(Word { offset: position - row[0].0, choice });
            }
            paths.push(path);
        }
        let (mut choices, mut doc_freqs) = (vec![Choice::new(); texts.len()], HashMap::default());
        for (choice, terms) in choices.iter_mut().zip(&texts) {
            for term in *terms {
                let (found, doc_freq) = self.find(field, term);
                choice.extend(found);
                doc_freqs.insert(term, doc_freq);
            }
        }
        let mut counted: Vec<_> = rows.iter().flatten().flat_map(|(_, terms)| terms).collect();
        if rows.len() > 1 {
            counted.sort_unstable();
            counted.dedup();
        }
        let doc_freqs = counted.into_iter().map(|term| doc_freqs[term]).filter(|&docs| docs > 0).collect();
        let bm25 = boost.0.map(|boost| {
            let formula = self.formula(field);
            self.bm25(formula, doc_freqs, boost)
        });
        let overlap = |a: usize, b: usize| texts[a].iter().any(|term| texts[b].contains(term));
        Phrase::node(choices, paths, slop, overlap, bm25)
    }

    /// The term, and the number of documents with it that scores go by.
    fn find(&self, field: &Field, term: &[u8]) -> (Option<Term>, u64) {
        let found = Term::find(self.shard.checkpoint, field, term);
        let doc_freq = self.shard.doc_freq(field, term, found.as_ref().map_or(0, Term::doc_freq));
        (found, doc_freq)
    }

    fn formula(&mut self, field: &Field) -> Arc<Formula> {
        let stats = || self.shard.field_stats(field, run::field_stats(self.shard.checkpoint, field.id));
        Arc::clone(self.formulas.entry(field.id).or_insert_with(|| Formula::new(field.similarity(), stats())))
    }

    fn bm25(&mut self, formula: Arc<Formula>, doc_freqs: Vec<u64>, boost: f32) -> Bm25 {
        let bm25 = Bm25::new(Arc::clone(&formula), &doc_freqs, boost);
        self.weighed = Some((formula, doc_freqs));
        bm25
    }
}

impl Expr<'_> {
    /// Whether it holds, if it asks about a field that is the same in every document.
    fn on_constant(&self) -> Option<bool> {
        Some(match self {
            Self::Term(field, term, _) => field.constant()?.as_bytes() == term,
            Self::Terms(field, terms) => terms.contains(&field.constant()?.into()),
            Self::Pattern(field, pattern, _) => pattern.matches(field.constant()?.as_bytes()),
            _ => return None,
        })
    }
}
