//! Says of single documents how they got their scores, and which named queries they match.
//!
//! Each part of a query is run on its own by the code that searches, so an explanation cannot drift from the score.

use std::sync::Arc;

use mapping::Similarity;
use serde::Serialize;
use tantivy::DocId;
use tantivy::fieldnorm::FieldNormReader;

use super::{Boost, Compiler, Expr, Role, Scorer};
use crate::Error;
use crate::query::run::{Adjustment, BoostMode, Evidence, Formula, Probe};

#[derive(Serialize)]
pub(crate) struct Explanation {
    pub(crate) value: f32,
    description: String,
    details: Vec<Explanation>,
}

impl Explanation {
    pub(crate) fn of(value: f32, description: &str, details: Vec<Self>) -> Self {
        Self { value, description: description.to_owned(), details }
    }

    fn fact(value: f32, description: &str) -> Self {
        Self::of(value, description, Vec::new())
    }
}

/// It must be asked in the order of the documents to be quick.
pub(crate) struct Explainer {
    probe: Probe,
    description: String,
    /// The boost, the formula and the terms' numbers of documents, where a similarity gives the score.
    weights: Option<(f32, Arc<Formula>, Vec<u64>)>,
    parts: Vec<(Role, Explainer)>,
}

impl Explainer {
    pub(in crate::query) fn new<'a>(expr: &Expr<'a>, boost: Boost, compiler: &mut Compiler<'a>) -> Result<Self, Error> {
        let description = match expr {
            Expr::Boosted(inner, factor) => return Self::new(inner, boost.times(*factor)?, compiler),
            Expr::Expanded(inner, ..) | Expr::Named(inner, _) => return Self::new(inner, boost, compiler),
            Expr::Bool(bool) if bool.needed > 0 => format!("sum of at least {} optional clauses:", bool.needed),
            Expr::Bool(_) | Expr::Enough(..) => "sum of:".to_owned(),
            Expr::Best(_, 0.0) => "max of:".to_owned(),
            Expr::Best(_, tie_breaker) => format!("max plus {tie_breaker:?} times others of:"),
            Expr::Adjusted(_, _, Adjustment { score_mode, boost_mode, .. }) => {
                format!("function score, score mode [{score_mode:?}], boost mode [{boost_mode:?}], of:").to_lowercase()
            }
            _ => expr.to_string(),
        };
        compiler.weighed = None;
        let probe = Probe::new(compiler.node(expr, boost)?, compiler.shard.checkpoint);
        let is_weighed = matches!(expr, Expr::Term(..) | Expr::Flag(..) | Expr::Summed(..) | Expr::Phrase(..));
        let weighed = compiler.weighed.take().filter(|_| is_weighed).zip(boost.factor());
        let weights = weighed.map(|((formula, doc_freqs), boost)| (boost, formula, doc_freqs));

        let mut parts = Vec::new();
        for (role, part) in expr.parts().into_iter().filter(|_| !matches!(expr, Expr::Constant(_))) {
            let boost = if matches!(role, Role::Must | Role::Should) { boost } else { Boost::UNSCORED };
            parts.push((role, Self::new(part, boost, compiler)?));
        }
        if let Expr::Adjusted(_, scorers, _) = expr {
            for scorer in scorers {
                parts.push((Role::Should, Self::of_function(scorer, compiler)?));
            }
        }
        Ok(Self { probe, description, weights, parts })
    }

    fn of_function<'a>(scorer: &Scorer<'a>, compiler: &mut Compiler<'a>) -> Result<Self, Error> {
        let alone = Adjustment { boost_mode: BoostMode::Replace, ..Adjustment::default() };
        let everywhere = Scorer { filter: Expr::Everything, ..scorer.clone() };
        let node =
            compiler.node(&Expr::Adjusted(Box::new(scorer.filter.clone()), vec![everywhere], alone), Boost::ONE)?;
        let description = format!("{} where {}", scorer.description, scorer.filter);
        Ok(Self { probe: Probe::new(node, compiler.shard.checkpoint), description, weights: None, parts: Vec::new() })
    }

    /// Whether a document of the segment with this number matches, and how it scores or what it lacks.
    pub(crate) fn explain(&mut self, number: usize, doc: DocId) -> (bool, Explanation) {
        let score = self.probe.score(number, doc);
        let mut details = Vec::new();
        for (role, part) in &mut self.parts {
            let (matched, detail) = part.explain(number, doc);
            details.extend(match (*role, matched) {
                (Role::Filter, true) => Some(Explanation::of(0.0, "match on required clause:", vec![detail])),
                (Role::MustNot, true) => Some(Explanation::of(0.0, "match on prohibited clause:", vec![detail])),
                (Role::MustNot, false) => None,
                _ => (matched || score.is_none()).then_some(detail),
            });
        }
        let explanation = match (score, &self.weights) {
            (None, _) => Explanation::of(0.0, &format!("no match on {}", self.description), details),
            (Some(score), None) => Explanation::of(score, &self.description, details),
            (Some(score), Some((boost, formula, doc_freqs))) => {
                let evidence = self.probe.evidence().unwrap_or(Evidence::ONCE);
                let details = vec![similarity(score, *boost, formula, doc_freqs, evidence)];
                Explanation::of(score, &format!("weight({} in {doc}), result of:", self.description), details)
            }
        };
        (score.is_some(), explanation)
    }
}

fn similarity(score: f32, boost: f32, formula: &Formula, doc_freqs: &[u64], evidence: Evidence) -> Explanation {
    let Similarity::Bm25 { k1, b } = formula.similarity else {
        return Explanation::fact(score, "boost, the score by the boolean similarity");
    };
    let idf = |&doc_freq: &u64| {
        let facts = vec![
            Explanation::fact(doc_freq as f32, "n, number of documents containing term"),
            Explanation::fact(formula.docs as f32, "N, total number of documents with field"),
        ];
        Explanation::of(
            formula.idf(doc_freq) as f32,
            "idf, computed as log(1 + (N - n + 0.5) / (n + 0.5)) from:",
            facts,
        )
    };
    let idf = match doc_freqs {
        [doc_freq] => idf(doc_freq),
        _ => {
            let each: Vec<_> = doc_freqs.iter().map(idf).collect();
            Explanation::of(each.iter().map(|idf| idf.value).sum(), "idf, sum of:", each)
        }
    };
    let facts = vec![
        Explanation::fact(evidence.frequency, "freq, occurrences of term within document"),
        Explanation::fact(k1, "k1, term saturation parameter"),
        Explanation::fact(b, "b, length normalization parameter"),
        Explanation::fact(FieldNormReader::id_to_fieldnorm(evidence.norm) as f32, "dl, length of field"),
        Explanation::fact(formula.average_length, "avgdl, average length of field"),
    ];
    let tf = "tf, computed as freq / (freq + k1 * (1 - b + b * dl / avgdl)) from:";
    let tf = Explanation::of(formula.saturation(evidence), tf, facts);
    let description = format!("score(freq={:?}), computed as boost * idf * tf from:", evidence.frequency);
    Explanation::of(score, &description, vec![Explanation::fact(boost * (k1 + 1.0), "boost"), idf, tf])
}

/// The queries that have a `_name`. Each is asked on its own, whatever part it has in the whole.
#[derive(Default)]
pub(crate) struct Names(Vec<(String, Probe)>);

impl Names {
    /// Of two queries with one name, the later counts.
    pub(in crate::query) fn add<'a>(
        &mut self,
        expr: &Expr<'a>,
        boost: Boost,
        compiler: &mut Compiler<'a>,
    ) -> Result<(), Error> {
        expr.parts().into_iter().try_for_each(|(_, part)| self.add(part, boost, compiler))?;
        match expr {
            Expr::Adjusted(_, scorers, _) => {
                scorers.iter().try_for_each(|one| self.add(&one.filter, boost, compiler))?
            }
            Expr::Named(inner, name) => {
                self.0.retain(|(known, _)| known != name);
                self.0.push((name.clone(), Probe::new(compiler.node(inner, boost)?, compiler.shard.checkpoint)));
            }
            _ => {}
        }
        Ok(())
    }

    /// The names of those that a document of the segment with this number matches, each with its score.
    pub(crate) fn matched(&mut self, number: usize, doc: DocId) -> Vec<(&str, f32)> {
        self.0.iter_mut().filter_map(|(name, probe)| Some((name.as_str(), probe.score(number, doc)?))).collect()
    }
}
