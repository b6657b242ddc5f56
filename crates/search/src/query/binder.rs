//! What every query needs when it is bound to a shard: its fields, its boost, and a count of clauses.

use mapping::Field;

use super::run::Node;
use super::{MAX_CLAUSES, too_many_clauses};
use crate::{Error, Shard};

/// Boosts multiply down a query. Below this, no sum of scores overflows.
const MAX_BOOST: f32 = 1e30;

pub(super) struct Binder<'a> {
    pub(super) shard: Shard<'a>,
    clauses: usize,
}

/// What a name in a query stands for.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Field(&'a Field),
    Id,
    Index,
    Unmapped,
}

impl<'a> Binder<'a> {
    pub(super) fn new(shard: &Shard<'a>) -> Self {
        Self { shard: *shard, clauses: 0 }
    }

    /// Fails for a field that cannot be searched.
    pub(super) fn target(&self, name: &str) -> Result<Target<'a>, Error> {
        match (name, self.shard.mapping.field(name)) {
            ("_id", _) => Ok(Target::Id),
            ("_index", _) => Ok(Target::Index),
            (_, Some(field)) if field.indexed || field.doc_values => Ok(Target::Field(field)),
            (_, Some(_)) => Err(Error::QueryShard(format!(
                "cannot search on field [{name}], since it is not indexed and has no doc values"
            ))),
            _ if mapping::is_metadata(name) => Err(unsupported_field(name)),
            _ => Ok(Target::Unmapped),
        }
    }

    /// Counts what `bind` does as a clause, if it counts none itself: it is work even if nothing comes of it.
    pub(super) fn as_clause<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let before = self.clauses;
        let bound = bind(self)?;
        self.count_clauses(usize::from(self.clauses == before)).map(|()| bound)
    }

    pub(super) fn count_clauses(&mut self, clauses: usize) -> Result<(), Error> {
        self.clauses += clauses;
        if self.clauses > MAX_CLAUSES { Err(too_many_clauses()) } else { Ok(()) }
    }
}

pub(super) fn unsupported_field(name: &str) -> Error {
    Error::QueryShard(format!("this query is not supported on the metadata field [{name}]"))
}

/// For a value that `field` cannot read.
pub(super) fn unfit(field: &Field) -> impl Fn(mapping::Error) -> Error {
    move |cause| {
        let (name, kind) = (&field.name, field.kind.name());
        Error::QueryShard(format!("failed to create query on field [{name}] of type [{kind}]: {cause}"))
    }
}

/// The factor on a query's scores, if they are needed at all.
#[derive(Clone, Copy)]
pub(super) struct Boost(Option<f32>);

impl Boost {
    pub(super) const ONE: Self = Self(Some(1.0));
    pub(super) const UNSCORED: Self = Self(None);

    pub(super) fn factor(self) -> Option<f32> {
        self.0
    }

    pub(super) fn times(self, boost: f32) -> Result<Self, Error> {
        let product = self.0.map(|outer| outer * boost);
        if product > Some(MAX_BOOST) {
            return Err(Error::IllegalArgument(format!("[boost] may multiply to at most {MAX_BOOST:e}")));
        }
        Ok(Self(product.filter(|product| *product > 0.0)))
    }

    /// Gives every match of the unscored `node` this boost as its score.
    pub(super) fn constant(self, node: Node) -> Node {
        Node::constant(node, self.0.unwrap_or(0.0))
    }
}
