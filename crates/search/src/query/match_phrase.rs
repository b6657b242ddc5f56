//! `match_phrase`: documents with a text's terms in a row, or within `slop` moves of that.

use mapping::FieldKind;
use serde::{Deserialize, Serialize};

use super::binder::{Binder, Boost};
use super::match_text::Text;
use super::run::{Node, Phrase};
use crate::Error;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct MatchPhrase {
    text: Text,
    slop: u32,
}

impl MatchPhrase {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let text = Text::parse(options)?;
        Ok(Self { text, slop: options.count("slop", 0)?.unwrap_or(0).try_into().unwrap_or(u32::MAX) })
    }

    pub(super) fn bind(&self, binder: &mut Binder, boost: Boost) -> Result<Node, Error> {
        self.text.bind(binder, boost, |binder, field, terms| {
            if !matches!(field.kind, FieldKind::Text { .. }) {
                return Err(Error::QueryShard(format!("field [{}] has no positions for a phrase", field.name)));
            }
            binder.count_clauses(terms.len())?;
            let phrase = Phrase::find(binder.shard.checkpoint, field, terms, self.slop, boost.factor())?;
            Ok(phrase.map_or(Node::Nothing, Node::leaf))
        })
    }
}
