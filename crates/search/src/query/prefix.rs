//! `prefix`: documents with a term that starts with a text, which is not analyzed.

use std::ops::Bound::{Excluded, Included};

use mapping::FieldKind;
use serde::{Deserialize, Serialize};

use super::binder::{Binder, Target, unsupported_field};
use super::run::{ColumnValues, Documents, Node};
use crate::Error;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Prefix {
    field: String,
    value: String,
}

impl Prefix {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let field = options.enter_field(Some("value"))?;
        options.word("case_insensitive", &["false"])?;
        Ok(Self { field, value: options.required_text("value")? })
    }

    pub(super) fn bind(&self, binder: &mut Binder) -> Result<Node, Error> {
        binder.count_clauses(1)?;
        // No byte of UTF-8 is 0xFF.
        let terms = (Included(self.value.clone().into()), Excluded([self.value.as_bytes(), &[0xFF]].concat()));
        match binder.target(&self.field)? {
            Target::Field(field) => match field.kind {
                FieldKind::Text { .. } => Ok(Documents::with_terms_in(binder.shard.checkpoint, field, terms)),
                FieldKind::Keyword { .. } => Ok(ColumnValues::terms(field.id, vec![terms])),
                _ => Err(Error::QueryShard(format!(
                    "a prefix needs a text or keyword field, and [{}] is neither",
                    self.field
                ))),
            },
            Target::Index if binder.shard.index.name.starts_with(&self.value) => Ok(Node::Everything),
            Target::Index | Target::Unmapped => Ok(Node::Nothing),
            Target::Id => Err(unsupported_field(&self.field)),
        }
    }
}
