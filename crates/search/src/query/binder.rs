//! What every query needs when it is bound to a shard: its fields, and the limits that all its parts share.

use std::cell::RefCell;

use mapping::{Field, FieldKind, FlattenedKey};

use super::expr::Expr;
use super::{MAX_CLAUSES, too_many_clauses};
use crate::regexp::Effort;
use crate::{Error, Shard};

/// The most terms that the patterns and synonyms of a query may stand for, where each is followed on its own.
const MAX_EXPANSIONS: usize = 16 * MAX_CLAUSES;

pub(super) struct Binder<'a> {
    pub(super) shard: Shard<'a>,
    pub(super) effort: Effort,
    /// The keys of flattened fields that the query names.
    keys: RefCell<Vec<FlattenedKey<'a>>>,
    /// Whether a pattern that is expanded is described by its terms.
    pub(super) shows_expansions: bool,
    clauses: usize,
    expansions: usize,
}

/// What a name in a query stands for.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Field(&'a Field),
    /// A key of a flattened field: the field that holds its terms, and its number for [`Binder::key`].
    Key(&'a Field, usize),
    Id,
    Index,
    Unmapped,
}

impl<'a> Target<'a> {
    pub(super) fn name(self) -> &'a str {
        match self {
            Self::Field(field) | Self::Key(field, _) => &field.name,
            Self::Id => "_id",
            Self::Index => "_index",
            Self::Unmapped => "",
        }
    }

    /// The field, if its values are strings.
    pub(super) fn of_strings(self) -> Option<&'a Field> {
        match self {
            Self::Field(field) if matches!(field.kind, FieldKind::Text { .. } | FieldKind::Keyword { .. }) => {
                Some(field)
            }
            _ => None,
        }
    }

    pub(super) fn text(self) -> Option<&'a Field> {
        self.of_strings().filter(|field| matches!(field.kind, FieldKind::Text { .. }))
    }

    /// The same as [`of_strings`](Self::of_strings), for a kind of query that takes no other field.
    pub(super) fn for_patterns(self, query: &str) -> Result<&'a Field, Error> {
        self.of_strings().ok_or_else(|| {
            Error::QueryShard(format!(
                "a {query} query needs a text or keyword field, and [{}] is neither",
                self.name()
            ))
        })
    }
}

impl<'a> Binder<'a> {
    pub(super) fn new(shard: &Shard<'a>) -> Self {
        Self {
            shard: *shard,
            effort: Effort::default(),
            shows_expansions: false,
            keys: RefCell::default(),
            clauses: 0,
            expansions: 0,
        }
    }

    /// Fails for a field that cannot be searched.
    pub(super) fn target(&self, name: &str) -> Result<Target<'a>, Error> {
        let key = self.shard.mapping.flattened_key(name);
        match (name, key.as_ref().map(|key| key.field).or_else(|| self.shard.mapping.field(name))) {
            ("_id", _) => Ok(Target::Id),
            ("_index", _) => Ok(Target::Index),
            (_, Some(field)) if field.indexed || field.doc_values => {
                let mut keys = self.keys.borrow_mut();
                let target = if key.is_some() { Target::Key(field, keys.len()) } else { Target::Field(field) };
                keys.extend(key);
                Ok(target)
            }
            (_, Some(_)) => Err(Error::QueryShard(format!(
                "cannot search on field [{name}], since it is not indexed and has no doc values"
            ))),
            _ if mapping::is_metadata(name) => Err(unsupported_field(name)),
            _ => Ok(Target::Unmapped),
        }
    }

    pub(super) fn key(&self, number: usize) -> FlattenedKey<'a> {
        self.keys.borrow()[number].clone()
    }

    /// False if no document of the shard has a number or a term in the field.
    pub(super) fn has_values(&self, field: &Field) -> bool {
        let mut segments = self.shard.checkpoint.segments().iter();
        field.constant().is_some()
            || segments.any(|segment| segment.column(field.id).is_some() || segment.term_stats(field.id).docs > 0)
    }

    /// `terms`, as what `source`, which is `shown` so, stands for.
    pub(super) fn expanded(&self, terms: Expr<'a>, source: Expr<'a>, shown: String) -> Expr<'a> {
        let shown = if self.shows_expansions { terms.to_string() } else { shown };
        Expr::Expanded(Box::new(terms), Box::new(source), shown)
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

    pub(super) fn count_expansions(&mut self, terms: usize) -> Result<(), Error> {
        self.expansions += terms;
        if self.expansions > MAX_EXPANSIONS {
            let reason =
                format!("too many clauses: patterns and synonyms may expand to at most {MAX_EXPANSIONS} terms");
            return Err(Error::IllegalArgument(reason));
        }
        Ok(())
    }
}

pub(super) fn unsupported_field(name: &str) -> Error {
    Error::QueryShard(format!("this query is not supported on the metadata field [{name}]"))
}

/// For a value that `field` cannot read.
pub(super) fn unfit(field: &Field) -> impl Fn(mapping::Error) -> Error {
    move |cause| {
        let (name, kind) = (&field.name, field.type_name());
        Error::QueryShard(format!("failed to create query on field [{name}] of type [{kind}]: {cause}"))
    }
}
