//! A hit's `fields`: the values that `stored_fields`, `docvalue_fields` and `fields` ask for, in their mapped types.
//!
//! Columns give them sorted, and without repeats of a term. The source gives them as they were written.

use std::collections::BTreeMap;

use engine::SegmentView;
use foldhash::HashMap;
use mapping::{DateFormat, Field, FieldId, FieldKind, Mapping};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tantivy::DocId;

use crate::Error;
use crate::fetch::write_json;
use crate::options::{Options, one_or_many};

const MAX_PATTERNS: usize = 1024;

/// A name or a pattern in a request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wanted {
    origin: Origin,
    pattern: String,
    format: Option<DateFormat>,
}

/// The option that asks for a field. If several ask for one, the last of these wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Origin {
    Stored,
    DocValues,
    Source,
}

impl Wanted {
    /// What `stored_fields` asks for with these names.
    pub fn stored(names: &[String]) -> Result<Vec<Self>, Error> {
        check_count("stored_fields", names.len())?;
        Ok(names.iter().map(|name| Self { origin: Origin::Stored, pattern: name.clone(), format: None }).collect())
    }

    pub(crate) fn parse(option: &str, origin: Origin, json: &Value) -> Result<Vec<Self>, Error> {
        let items = one_or_many(json);
        check_count(option, items.len())?;
        let parse = |item: &Value| {
            if let Value::String(pattern) = item {
                return Ok(Self { origin, pattern: pattern.clone(), format: None });
            }
            let mut options = Options::new(format!("an item of [{option}]"), item)?;
            let pattern = options.required_text("field")?;
            let format = options.string("format")?.map(DateFormat::parse).transpose()?;
            options.word("include_unmapped", &["false"])?;
            options.finish().map(|()| Self { origin, pattern, format })
        };
        items.iter().map(parse).collect()
    }

    /// A pattern passes over the fields that cannot be shown, and a name is refused for them.
    fn resolve<'a>(&'a self, mapping: &'a Mapping) -> Result<Vec<(&'a str, &'a Field)>, Error> {
        let Self { origin, pattern, format } = self;
        let refusal = |problem: &str| Error::IllegalArgument(format!("the field [{pattern}] {problem}"));
        let mut fields = mapping.fields_like(pattern);
        let lacks_column = |field: &Field| *origin == Origin::DocValues && !field.doc_values;
        match fields[..] {
            _ if *origin == Origin::Stored => fields.retain(|(_, field)| field.stored),
            [] if mapping::is_metadata(pattern) => return Err(refusal("is metadata that [fields] cannot show")),
            [(name, field)] if name == pattern && lacks_column(field) => return Err(refusal("has no doc values")),
            _ => fields.retain(|(_, field)| !lacks_column(field)),
        }
        if format.is_some() && !fields.iter().all(|(_, field)| field.kind.is_date()) {
            return Err(refusal("has a [format], which only dates take"));
        }
        Ok(fields)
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
}

struct Chosen<'a> {
    name: &'a str,
    field: &'a Field,
    wanted: &'a Wanted,
}

impl<'a> Selection<'a> {
    pub fn new(wanted: &'a [Wanted], mapping: &'a Mapping) -> Result<Self, Error> {
        let mut by_name = BTreeMap::<_, Chosen>::new();
        for wanted in wanted {
            for (name, field) in wanted.resolve(mapping)? {
                if by_name.get(name).is_none_or(|earlier| earlier.wanted.origin <= wanted.origin) {
                    by_name.insert(name, Chosen { name, field, wanted });
                }
            }
        }
        let mut selection = Self { mapping, from_columns: Vec::new(), from_source: HashMap::default() };
        for chosen in by_name.into_values() {
            if chosen.wanted.origin == Origin::DocValues
                || mapping::is_metadata(chosen.name)
                || chosen.field.is_constant()
            {
                selection.from_columns.push(chosen);
            } else {
                selection.from_source.entry(chosen.field.id).or_default().push(chosen);
            }
        }
        Ok(selection)
    }

    pub(crate) fn needs_source(&self) -> bool {
        !self.from_source.is_empty()
    }

    /// Appends the member `fields` after a comma, if there is a value to show. Columns need the document's `place`.
    pub fn write(&self, source: &[u8], place: Option<(&SegmentView, DocId)>, out: &mut Vec<u8>) -> Result<(), Error> {
        let mut shown = BTreeMap::<&str, Vec<Value>>::new();
        if let Some((segment, doc)) = place {
            shown.extend(self.from_columns.iter().map(|chosen| (chosen.name, chosen.column_values(segment, doc))));
        }
        if self.needs_source() {
            self.mapping.for_each_value(source, |field, text| {
                for Chosen { name, wanted, .. } in self.from_source.get(&field.id).into_iter().flatten() {
                    shown.entry(name).or_default().extend(field.show_text(text, wanted.format.as_ref()));
                }
            })?;
        }
        shown.retain(|_, values| !values.is_empty());
        if shown.is_empty() {
            return Ok(());
        }
        out.extend_from_slice(br#","fields":"#);
        write_json(out, &shown)
    }
}

impl Chosen<'_> {
    fn column_values(&self, segment: &SegmentView, doc: DocId) -> Vec<Value> {
        let Field { id, kind, .. } = self.field;
        let codes = segment.column(*id).into_iter().flat_map(|column| column.values_for_doc(doc));
        let show = |code| match (kind, segment.dictionary(*id)) {
            (FieldKind::Keyword { .. } | FieldKind::Ip, Some(dictionary)) => {
                let mut term = Vec::new();
                dictionary.term(code, &mut term);
                kind.print_term(&term).into()
            }
            // As in Elasticsearch, a column's floats show as doubles.
            (FieldKind::Number(number), _) if !number.is_whole() => number.to_f64(code).into(),
            _ => kind.show(code, self.wanted.format.as_ref()),
        };
        codes.map(show).collect()
    }
}
