//! `term`: documents with one exact value.
//!
//! As in Elasticsearch, text, keywords and booleans score by BM25, and all else scores its boost. A keyword or a
//! boolean has no frequency and no length, so its BM25 is the same for every match.

use std::slice;

use engine::TermStats;
use mapping::{Field, FieldKind};
use serde::{Deserialize, Serialize};

use super::binder::{Binder, Boost, Target};
use super::run::{self, Bm25, Node};
use super::terms;
use crate::Error;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Term {
    field: String,
    value: String,
}

impl Term {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let field = options.enter_field(Some("value"))?;
        options.word("case_insensitive", &["false"])?;
        Ok(Self { field, value: options.required_text("value")? })
    }

    pub(super) fn bind(&self, binder: &mut Binder, boost: Boost) -> Result<Node, Error> {
        one_value(binder, &self.field, &self.value, boost)
    }
}

pub(super) fn one_value(binder: &mut Binder, name: &str, value: &String, boost: Boost) -> Result<Node, Error> {
    let unscored = |binder: &mut Binder| terms::any_value(binder, name, slice::from_ref(value));
    match (binder.target(name)?, boost.factor()) {
        (Target::Field(field), Some(factor)) if field.indexed => match field.kind {
            FieldKind::Text { .. } | FieldKind::Keyword { .. } => scored_term(binder, field, value, factor),
            FieldKind::Boolean => {
                let node = unscored(binder)?;
                scored_boolean(binder, field, node, factor)
            }
            _ => Ok(boost.constant(unscored(binder)?)),
        },
        _ => Ok(boost.constant(unscored(binder)?)),
    }
}

fn scored_term(binder: &mut Binder, field: &Field, value: &str, boost: f32) -> Result<Node, Error> {
    binder.count_clauses(1)?;
    let checkpoint = binder.shard.checkpoint;
    let Some(term) = run::Term::find(checkpoint, field, value.as_bytes())? else { return Ok(Node::Nothing) };
    let bm25 = Bm25::new(run::field_stats(checkpoint, field.id), &[term.doc_freq()], boost);
    Ok(match field.kind {
        FieldKind::Text { .. } => Node::leaf(term.scored_by(bm25)),
        _ => Node::constant(Node::leaf(term), bm25.of_single_term()),
    })
}

/// Booleans have no postings, so their statistics are counted from the column.
fn scored_boolean(binder: &Binder, field: &Field, node: Node, boost: f32) -> Result<Node, Error> {
    let (mut stats, mut doc_freq) = (TermStats::default(), 0);
    for (number, segment) in binder.shard.checkpoint.segments().iter().enumerate() {
        let Some(column) = segment.column(field.id) else { continue };
        stats.docs += column.zones().iter().map(|zone| u64::from(zone.docs)).sum::<u64>();
        stats.terms += u64::from(column.values.num_vals());
        doc_freq += u64::from(node.count(segment, number)?);
    }
    if doc_freq == 0 {
        return Ok(Node::Nothing);
    }
    Ok(Node::constant(node, Bm25::new(stats, &[doc_freq], boost).of_single_term()))
}
