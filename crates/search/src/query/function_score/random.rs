//! `random_score`: a number from 0 to below 1 that follows from a seed and a value of the document.

use engine::SegmentView;
use mapping::FieldId;
use serde::{Deserialize, Serialize};
use tantivy::DocId;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::options::Options;
use crate::query::run::Factor;
use crate::{Error, Shard};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Random {
    seed: Option<String>,
    field: Option<String>,
}

impl Random {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        Ok(Self { seed: options.text("seed")?, field: options.text("field")? })
    }

    /// Without a seed the time of the search is one, which holds for all pages of a scroll.
    pub(super) fn bind(&self, shard: &Shard) -> Result<impl Factor + use<>, Error> {
        let seed = self.seed.clone().unwrap_or_else(|| shard.now_ms.to_string());
        let input = match self.field.as_deref() {
            None | Some("_id") => Input::Id,
            Some("_seq_no") => Input::SeqNo,
            Some(name) => {
                let field = shard.mapping.field(name).filter(|field| field.doc_values);
                let unfit = || Error::QueryShard(format!("[random_score] needs doc values, and [{name}] has none"));
                Input::Field(field.ok_or_else(unfit)?.id)
            }
        };
        Ok(Bound { seed: xxh3_64(format!("{}/{seed}", shard.index.name).as_bytes()), input })
    }
}

enum Input {
    Id,
    SeqNo,
    Field(FieldId),
}

struct Bound {
    seed: u64,
    input: Input,
}

impl Factor for Bound {
    fn fill(&self, segment: &SegmentView, docs: &[DocId], values: &mut [f64]) -> Result<(), String> {
        let (column, dictionary) = match self.input {
            Input::Field(field) => (segment.column(field), segment.dictionary(field)),
            Input::Id | Input::SeqNo => (None, None),
        };
        let mut bytes = Vec::new();
        for (&doc, value) in docs.iter().zip(values) {
            bytes.clear();
            match (&self.input, column.and_then(|column| column.first(doc)), &dictionary) {
                (Input::Id, ..) => bytes.extend_from_slice(segment.id(doc).as_bytes()),
                // Every shard has the same sequence numbers, so they alone would tie.
                (Input::SeqNo, ..) => {
                    bytes.extend(segment.stamp(doc).seq_no.to_le_bytes().iter().chain(segment.id(doc).as_bytes()));
                }
                (_, Some(ordinal), Some(dictionary)) => dictionary.term(ordinal, &mut bytes),
                (_, code, _) => bytes.extend(code.into_iter().flat_map(u64::to_le_bytes)),
            }
            // 24 bits are exact in a score.
            *value = (xxh3_64_with_seed(&bytes, self.seed) >> 40) as f64 / f64::from(1 << 24);
        }
        Ok(())
    }
}
