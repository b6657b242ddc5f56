//! Suggesters: each shard [collects](Suggesters::collect) candidates, and where they meet the best are
//! [written](Suggesters::finish).
//!
//! They read term dictionaries and not the matches of the query. Deleted documents do not count, and whatever
//! depends on a count is decided for all shards together.

mod completion;
mod prefix;
mod starts;
mod term;
#[cfg(test)]
mod tests;

use engine::SegmentView;
use mapping::{Analyzer, Field};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tantivy::postings::TermInfo;
use tantivy::{DocId, TERMINATED};

use self::completion::{Completer, Completion};
use self::term::{Speller, Words};
use crate::json::write_member;
use crate::options::Options;
use crate::{Error, Fields, Shard};

const MAX_SUGGESTERS: usize = 64;
const MAX_SIZE: u64 = 10_000;
const MAX_TEXT_BYTES: usize = 16 << 10;

/// The `suggest` of a request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Suggesters(Vec<Suggester>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Suggester {
    name: String,
    ask: Ask,
    kind: Kind,
}

/// What every kind of suggester is told.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Ask {
    text: String,
    field: String,
    analyzer: Option<String>,
    size: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Kind {
    Term(Speller),
    Completion(Completer),
}

/// What one shard found for each suggester.
#[derive(Serialize, Deserialize)]
pub struct Suggested(Vec<Part>);

#[derive(Serialize, Deserialize)]
enum Part {
    Term(Words),
    Completion(Vec<Completion>),
}

/// The field of a suggester on one shard.
struct Target<'a> {
    /// Of the nested objects that have the field, if it is in some.
    shard: Shard<'a>,
    documents: &'a [SegmentView],
    field: &'a Field,
    analyzer: Analyzer,
}

impl Suggesters {
    pub(crate) fn parse(json: &Value) -> Result<Self, Error> {
        let named = json.as_object().filter(|named| named.len() <= MAX_SUGGESTERS);
        let named = named
            .ok_or_else(|| Error::Parsing(format!("[suggest] must be an object of at most {MAX_SUGGESTERS} keys")))?;
        let shared = Options::new("[suggest]".into(), json)?.text("text")?;
        let each = named.iter().filter(|(name, _)| *name != "text");
        each.map(|(name, json)| Suggester::parse(name, json, shared.as_deref())).collect::<Result<_, _>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `rank` is the shard's place in the search, and `fields` is what its hits show.
    pub(crate) fn collect(&self, shard: &Shard, rank: u32, fields: &Fields) -> Result<Suggested, Error> {
        let parts = self.0.iter().map(|Suggester { ask, kind, .. }| match kind {
            Kind::Term(speller) => speller.collect(ask, &Target::new(ask, shard)?).map(Part::Term),
            Kind::Completion(completer) => {
                completer.collect(ask, &Target::new(ask, shard)?, rank, fields).map(Part::Completion)
            }
        });
        parts.collect::<Result<_, _>>().map(Suggested)
    }

    /// Merges what the shards found into the JSON of the reply's `suggest`.
    pub fn finish(&self, shards: Vec<Suggested>, typed_keys: bool) -> Result<Vec<u8>, Error> {
        let mut shards: Vec<_> = shards.into_iter().map(|shard| shard.0.into_iter()).collect();
        let mut out = b"{".to_vec();
        for (n, Suggester { name, ask, kind }) in self.0.iter().enumerate() {
            let type_name = if matches!(kind, Kind::Term(_)) { "term" } else { "completion" };
            let name = if typed_keys { format!("{type_name}#{name}") } else { name.clone() };
            write_member(&mut out, if n == 0 { "" } else { "," }, &name)?;
            let (mut words, mut completions) = (Words::default(), Vec::new());
            for part in shards.iter_mut().filter_map(Iterator::next) {
                match part {
                    Part::Term(more) => words.add(more),
                    Part::Completion(more) => completions.extend(more),
                }
            }
            out.push(b':');
            match kind {
                Kind::Term(speller) => speller.write(ask, &words, &mut out)?,
                Kind::Completion(completer) => completer.write(ask, completions, &mut out)?,
            }
        }
        out.push(b'}');
        Ok(out)
    }
}

impl Suggester {
    fn parse(name: &str, json: &Value, shared_text: Option<&str>) -> Result<Self, Error> {
        let mut outer = Options::new(format!("the suggester [{name}]"), json)?;
        let (text, prefix, regex) = (outer.text("text")?, outer.text("prefix")?, outer.text("regex")?);
        let typed = outer.take_first_of(&["term", "completion"]);
        outer.finish()?;
        let (type_name, json) = typed.ok_or_else(|| outer.error("needs [term] or [completion]"))?;
        let is_regex = type_name == "completion" && prefix.is_none() && regex.is_some();
        let text = if type_name == "term" { text } else { prefix.or(regex).or(text) };
        let text = text.or(shared_text.map(str::to_owned)).filter(|text| text.len() <= MAX_TEXT_BYTES);
        let text = text.ok_or_else(|| outer.error(format_args!("needs a [text] of at most {MAX_TEXT_BYTES} bytes")))?;
        outer.within(type_name, json, |options| {
            let size = options.count("size", 1)?.unwrap_or(5);
            if size > MAX_SIZE {
                return Err(options.invalid("size", &format!("at most {MAX_SIZE}")));
            }
            // Each shard sends all that can be among the best.
            let shard_size = options.count("shard_size", 1)?.unwrap_or(size.max(5));
            let (field, analyzer) = (options.required_text("field")?, options.text("analyzer")?);
            let kind = match type_name {
                "term" => Kind::Term(Speller::parse(options, shard_size.max(size))?),
                _ => Kind::Completion(Completer::parse(options, is_regex)?),
            };
            Ok(Self { name: name.to_owned(), ask: Ask { text, field, analyzer, size: size as usize }, kind })
        })
    }
}

impl<'a> Target<'a> {
    fn new(ask: &Ask, shard: &Shard<'a>) -> Result<Self, Error> {
        let (mapping, name) = (shard.mapping, &ask.field);
        let field = mapping
            .field(name)
            .ok_or_else(|| Error::IllegalArgument(format!("no mapping found for field [{name}]")))?;
        let analyzer = match &ask.analyzer {
            Some(name) => mapping.analyzer(name)?,
            None => field.search_analyzer().clone(),
        };
        Ok(Self {
            shard: shard.within(mapping.nesting(name).pop()),
            documents: shard.checkpoint.segments(),
            field,
            analyzer,
        })
    }

    /// The live documents of the segment with this number that have a term.
    fn holders(&self, number: usize, place: &TermInfo) -> impl Iterator<Item = DocId> + use<'a> {
        let (view, documents) = (&self.shard.checkpoint.segments()[number], &self.documents[number]);
        let (mut blocks, mut from) = (view.postings(self.field.id).map(|postings| postings.blocks(place)), 0);
        let docs = std::iter::from_fn(move || {
            Some(blocks.as_mut()?.seek(from).0).filter(|&doc| doc != TERMINATED).inspect(|doc| from = doc + 1)
        });
        docs.filter(move |&doc| documents.is_live(view.document(doc)))
    }
}

fn utf16_len(text: &str) -> usize {
    text.encode_utf16().count()
}
