//! A hit's `fields`: the values that `stored_fields`, `docvalue_fields` and `fields` ask for, in their mapped types.
//!
//! Columns give them sorted, and without repeats of a term. The source gives them as they were written.

mod format;
mod unmapped;

use std::collections::BTreeMap;

use engine::SegmentView;
use foldhash::HashMap;
use mapping::{Field, FieldId, FieldKind, Mapping};
use model::IndexRecord;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tantivy::DocId;

use self::format::Format;
use crate::json::{check_tree, write_json};
use crate::options::{Options, one_or_many};
use crate::{Error, SourceFilter};

const MAX_PATTERNS: usize = 1024;

/// The metadata that a hit can show although no field of a mapping holds it.
const FACTS: [&str; 3] = ["_index", "_seq_no", "_version"];

/// A name or a pattern in a request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wanted {
    origin: Origin,
    pattern: String,
    format: Option<String>,
    include_unmapped: bool,
}

/// The option that asks for a field. If several ask for one, the last of these wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Origin {
    Stored,
    DocValues,
    Source,
}

impl Wanted {
    fn new(origin: Origin, pattern: String) -> Self {
        Self { origin, pattern, format: None, include_unmapped: false }
    }

    /// What `stored_fields` asks for with these names.
    pub fn stored(names: &[String]) -> Result<Vec<Self>, Error> {
        check_count("stored_fields", names.len())?;
        Ok(names.iter().map(|name| Self::new(Origin::Stored, name.clone())).collect())
    }

    pub(crate) fn parse(option: &str, origin: Origin, json: &Value) -> Result<Vec<Self>, Error> {
        let items = one_or_many(json);
        check_count(option, items.len())?;
        let parse = |item: &Value| {
            if let Value::String(pattern) = item {
                return Ok(Self::new(origin, pattern.clone()));
            }
            let mut options = Options::new(format!("an item of [{option}]"), item)?;
            let pattern = options.required_text("field")?;
            let format = options.string("format")?.map(str::to_owned);
            let include_unmapped = origin == Origin::Source && options.flag("include_unmapped")? == Some(true);
            options.finish().map(|()| Self { origin, pattern, format, include_unmapped })
        };
        items.iter().map(parse).collect()
    }

    /// A pattern passes over the fields that cannot be shown, and a name is refused for them.
    fn resolve<'a>(&'a self, mapping: &'a Mapping) -> Result<Vec<(&'a str, &'a Field)>, Error> {
        let Self { origin, pattern, .. } = self;
        let refusal = |problem: &str| Error::IllegalArgument(format!("the field [{pattern}] {problem}"));
        let mut fields = mapping.fields_like(pattern);
        fields.extend(
            mapping.flattened_key(pattern).filter(|_| !pattern.contains('*')).map(|key| (pattern.as_str(), key.field)),
        );
        let lacks_column =
            |field: &Field| *origin == Origin::DocValues && (!field.doc_values || field.ends().is_some());
        match fields[..] {
            _ if *origin == Origin::Stored => fields.retain(|(_, field)| field.stored),
            [] if self.is_fact() && self.format.is_some() => return Err(refusal("takes no [format]")),
            [] if self.is_fact() => {}
            [] if mapping::is_metadata(pattern) => return Err(refusal("is metadata that [fields] cannot show")),
            [(name, field)] if name == pattern && lacks_column(field) => {
                return Err(refusal("has no doc values to show"));
            }
            _ => fields.retain(|(_, field)| !lacks_column(field)),
        }
        Ok(fields)
    }

    fn is_fact(&self) -> bool {
        self.origin != Origin::Stored && FACTS.contains(&self.pattern.as_str())
    }
}

fn check_count(option: &str, count: usize) -> Result<(), Error> {
    if count > MAX_PATTERNS {
        return Err(Error::IllegalArgument(format!("[{option}] takes at most {MAX_PATTERNS} names")));
    }
    Ok(())
}

/// The fields of one index that a request asks for.
pub struct Selection<'a> {
    mapping: &'a Mapping,
    from_columns: Vec<Chosen<'a>>,
    from_source: HashMap<FieldId, Vec<Chosen<'a>>>,
    /// The patterns that also ask for what is not mapped.
    unmapped: Vec<&'a str>,
    /// Those of [`FACTS`] that are asked for.
    facts: Vec<&'a str>,
    /// Its name, for a search.
    index: &'a str,
}

struct Chosen<'a> {
    name: &'a str,
    field: &'a Field,
    origin: Origin,
    format: Format,
    /// What the terms start with that belong to it, if it is a key of a flattened field.
    prefix: String,
}

impl<'a> Selection<'a> {
    pub fn new(wanted: &'a [Wanted], mapping: &'a Mapping) -> Result<Self, Error> {
        let mut by_name = BTreeMap::<_, Chosen>::new();
        for wanted in wanted {
            for (name, field) in wanted.resolve(mapping)? {
                let (origin, format) = (wanted.origin, Format::of(field, wanted.origin, wanted.format.as_deref())?);
                if by_name.get(name).is_none_or(|earlier| earlier.origin <= origin) {
                    let prefix = mapping.flattened_key(name).map(|key| key.prefix).unwrap_or_default();
                    by_name.insert(name, Chosen { name, field, origin, format, prefix });
                }
            }
        }
        let unmapped = wanted.iter().filter(|it| it.include_unmapped).map(|it| it.pattern.as_str()).collect();
        let facts = wanted.iter().filter(|it| it.is_fact()).map(|it| it.pattern.as_str()).collect();
        let (from_columns, from_source, index) = Default::default();
        let mut selection = Self { mapping, unmapped, facts, from_columns, from_source, index };
        for chosen in by_name.into_values() {
            if chosen.origin == Origin::DocValues
                || mapping::is_metadata(chosen.name)
                || chosen.field.constant().is_some()
            {
                selection.from_columns.push(chosen);
            } else {
                selection.from_source.entry(chosen.field.id).or_default().push(chosen);
            }
        }
        Ok(selection)
    }

    pub(crate) fn needs_source(&self) -> bool {
        !self.from_source.is_empty() || !self.unmapped.is_empty()
    }

    /// Fails if `docvalue_fields` stands for more fields than the index allows.
    pub(crate) fn within(self, index: &'a IndexRecord) -> Result<Self, Error> {
        let limit = index.settings.max_docvalue_fields();
        let count = self.from_columns.iter().filter(|chosen| chosen.origin == Origin::DocValues).count();
        if count > limit as usize {
            let reason = format!(
                "[docvalue_fields] names {count} fields, and [index.max_docvalue_fields_search] allows {limit}"
            );
            return Err(Error::IllegalArgument(reason));
        }
        Ok(Self { index: index.name.as_str(), ..self })
    }

    /// Appends the member `fields` after a comma, if there is a value to show. Columns need the document's `place`.
    pub fn write(&self, source: &[u8], place: Option<(&SegmentView, DocId)>, out: &mut Vec<u8>) -> Result<(), Error> {
        let mut shown = BTreeMap::<&str, Vec<Value>>::new();
        if let Some((segment, doc)) = place {
            shown.extend(self.from_columns.iter().map(|chosen| (chosen.name, chosen.column_values(segment, doc))));
            shown.extend(self.facts.iter().map(|&name| (name, vec![self.fact(name, segment, doc)])));
        }
        if self.needs_source() {
            check_tree(source)?;
        }
        // A stored field shows even if the mapping hides it in the source.
        let allowed = if self.needs_source() { SourceFilter::allowed(self.mapping, source)? } else { None };
        if let Some(allowed) = &allowed {
            self.read_source(source, |origin| origin == Origin::Stored, &mut shown)?;
            self.read_source(allowed, |origin| origin != Origin::Stored, &mut shown)?;
        } else {
            self.read_source(source, |_| true, &mut shown)?;
        }
        let mut unmapped = BTreeMap::new();
        if !self.unmapped.is_empty() {
            let json = serde_json::from_slice(allowed.as_deref().unwrap_or(source)).map_err(std::io::Error::from)?;
            unmapped::gather(self.mapping, &self.unmapped, &mut String::new(), json, &mut unmapped);
            shown.extend(unmapped.iter_mut().map(|(name, values)| (name.as_str(), std::mem::take(values))));
        }
        shown.retain(|_, values| !values.is_empty());
        if shown.is_empty() {
            return Ok(());
        }
        out.extend_from_slice(br#","fields":"#);
        write_json(out, &shown)
    }

    fn fact(&self, name: &str, segment: &SegmentView, doc: DocId) -> Value {
        match name {
            "_index" => self.index.into(),
            "_seq_no" => serde_json::json!(segment.stamp(doc).seq_no),
            _ => serde_json::json!(segment.stamp(doc).version),
        }
    }

    fn read_source<'s>(
        &'s self,
        source: &[u8],
        admits: fn(Origin) -> bool,
        shown: &mut BTreeMap<&'s str, Vec<Value>>,
    ) -> Result<(), Error> {
        if self.from_source.is_empty() {
            return Ok(());
        }
        Ok(self.mapping.for_each_value(source, |field, text| {
            for Chosen { name, origin, format, prefix, .. } in self.from_source.get(&field.id).into_iter().flatten() {
                if let Some(text) = text.strip_prefix(prefix).filter(|_| admits(*origin)) {
                    shown.entry(name).or_default().extend(format.show_text(field, text));
                }
            }
        })?)
    }
}

impl Chosen<'_> {
    fn column_values(&self, segment: &SegmentView, doc: DocId) -> Vec<Value> {
        if let Some(value) = self.field.constant() {
            return vec![value.into()];
        }
        let Field { id, kind, .. } = self.field;
        let codes = segment.column(*id).into_iter().flat_map(|column| column.values_for_doc(doc));
        let show = |code| match (kind, segment.dictionary(*id)) {
            (FieldKind::Keyword { .. } | FieldKind::Ip, Some(dictionary)) => {
                let mut term = Vec::new();
                dictionary.term(code, &mut term);
                Some(kind.print_term(term.strip_prefix(self.prefix.as_bytes())?).into())
            }
            _ => Some(self.format.show_code(kind, code)),
        };
        codes.filter_map(show).collect()
    }
}
