//! Queries on one key of a flattened field. Each becomes a query on the field that all keys share, for terms that start
//! with the key.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use mapping::FlattenedKey;

use super::binder::{Binder, Target};
use super::expr::Expr;
use super::pattern::Shape;
use super::run::Pattern;
use crate::Error;
use crate::regexp::Syntax;

pub(super) fn between<'a>(key: &FlattenedKey<'a>, (lower, upper): (Bound<&str>, Bound<&str>)) -> Expr<'a> {
    let within = |bound: Bound<&str>, end| if bound == Unbounded { end } else { bound.map(|value| key.term(value)) };
    let terms = (within(lower, Included(key.term(""))), within(upper, Excluded(key.end())));
    Expr::Pattern(key.field, Pattern::Range(terms), super::range::show(&key.name, (lower, upper)))
}

pub(super) fn has_value<'a>(binder: &mut Binder, key: &FlattenedKey<'a>) -> Result<Expr<'a>, Error> {
    binder.count_clauses(1).map(|()| between(key, (Unbounded, Unbounded)))
}

pub(super) fn pattern<'a>(
    binder: &mut Binder<'a>,
    key: &FlattenedKey<'a>,
    shape: &Shape,
    text: &str,
) -> Result<Expr<'a>, Error> {
    match shape.syntax {
        Syntax::Prefix | Syntax::Literal => shape.bind(binder, Target::Field(key.field), &(key.prefix.clone() + text)),
        _ => Err(Error::QueryShard(format!("[{}] is a key of a flattened field, and takes no pattern", key.name))),
    }
}
