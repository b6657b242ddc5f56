//! A hit's `highlight`: fragments of its fields, with tags around what the query matches.
//!
//! The index holds no offsets, so each value is read from the source and analysed again. [`needles`] marks the tokens
//! that the query looks for. The two highlighters, [`unified`] and [`plain`], differ only in how they cut and rank.

mod breaks;
mod needles;
mod plain;
mod request;
#[cfg(test)]
mod tests;
mod text;
mod unified;
mod value;

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;
use mapping::{Field, FieldId, FieldKind, Mapping};
use serde_json::Value;

use self::needles::Needles;
pub use self::request::Highlight;
use self::request::Style;
use self::text::{Fragment, Text};
use self::value::Part;
use crate::fetch::{Fetched, Step};
use crate::json::write_member;
use crate::query::Sought;
use crate::{Error, Query, Shard, SourceFilter};

type Result<T> = std::result::Result<T, Error>;

/// With ample memory.
const MAX_TAG_BYTES_PER_HIT: usize = 32 << 20;

/// Highlights the hits of one shard.
pub(crate) struct Highlighter<'a> {
    mapping: &'a Mapping,
    /// Only those that can have something to show.
    fields: Vec<Chosen<'a>>,
    max_analyzed_offset: usize,
}

struct Chosen<'a> {
    name: &'a str,
    field: &'a Field,
    style: &'a Style,
    /// Of the field itself, and of its `matched_fields`.
    needles: Vec<(&'a Field, Rc<Needles>)>,
}

/// What one query looks for, bound once for all fields.
struct Quarry {
    by_field: BTreeMap<FieldId, Vec<Rc<Sought>>>,
    /// `None` is for any field.
    needles: HashMap<Option<FieldId>, Rc<Needles>>,
}

impl Quarry {
    fn new(query: &Query, shard: &Shard) -> Result<Self> {
        let mut by_field = BTreeMap::<_, Vec<_>>::new();
        query.sought(shard)?.into_iter().for_each(|it| by_field.entry(it.field).or_default().push(Rc::new(it)));
        Ok(Self { by_field, needles: HashMap::default() })
    }

    fn needles(&mut self, field: Option<FieldId>) -> Rc<Needles> {
        let make = || match field {
            Some(field) => Needles::new(self.by_field.get(&field).into_iter().flatten()),
            None => Needles::new(self.by_field.values().flatten()),
        };
        Rc::clone(self.needles.entry(field).or_insert_with(|| Rc::new(make())))
    }
}

fn has_text(field: &Field) -> bool {
    matches!(field.kind, FieldKind::Text { .. } | FieldKind::Keyword { .. }) && field.type_name() != "flattened"
}

impl<'a> Highlighter<'a> {
    pub(crate) fn new(highlight: &'a Highlight, query: &Query, shard: &Shard<'a>) -> Result<Self> {
        let mapping = shard.mapping;
        let mut by_name = BTreeMap::new();
        for (place, (pattern, style)) in highlight.fields.iter().enumerate() {
            let fields = mapping.fields_like(pattern).into_iter().filter(|(_, field)| has_text(field));
            by_name.extend(fields.map(|(name, field)| (name, (place, field, style))));
        }
        let mut wanted = Vec::from_iter(by_name);
        wanted.sort_by_key(|(_, (place, ..))| *place);

        let own = highlight.queries.iter().chain([query]).map(|query| Quarry::new(query, shard));
        let mut quarries = own.collect::<Result<Vec<_>>>()?;
        let mut fields = Vec::new();
        for (name, (_, field, style)) in wanted {
            let quarry = &mut quarries[style.query.unwrap_or(highlight.queries.len())];
            let others = style.matched_fields.iter().filter_map(|name| mapping.field(name));
            let matched = std::iter::once(field).chain(others.filter(|it| has_text(it) && it.id != field.id));
            let needles = matched.map(|it| (it, quarry.needles(style.require_field_match.then_some(it.id))));
            let needles: Vec<_> = needles.filter(|(_, needles)| !needles.is_empty()).collect();
            if !needles.is_empty() || style.no_match_size > 0 {
                fields.push(Chosen { name, field, style, needles });
            }
        }
        Ok(Self { mapping, fields, max_analyzed_offset: shard.index.settings.max_analyzed_offset() as usize })
    }

    /// Appends the member `highlight` after a comma, if there is a fragment to show.
    fn write_for(&self, source: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let mut values: HashMap<_, Vec<String>> = self.fields.iter().map(|it| (it.field.id, Vec::new())).collect();
        let mut read = |source: &[u8], admits: fn(&Field) -> bool| {
            self.mapping.for_each_value(source, |field, text| {
                // A keyword shows as its normalizer leaves it.
                if let Some(values) = values.get_mut(&field.id).filter(|_| admits(field))
                    && let Some(Value::String(text)) = field.show_text(text, None)
                {
                    values.push(text);
                }
            })
        };
        // What the mapping hides in the source is quoted only from a stored field.
        if let Some(allowed) = SourceFilter::allowed(self.mapping, source)? {
            read(source, |field| field.stored)?;
            read(&allowed, |field| !field.stored)?;
        } else {
            read(source, |_| true)?;
        }
        let (start, mut tag_bytes) = (out.len(), 0);
        for chosen in &self.fields {
            let fragments = chosen.fragments(&values[&chosen.field.id], self.max_analyzed_offset, &mut tag_bytes)?;
            if !fragments.is_empty() {
                write_member(out, if out.len() == start { r#","highlight":{"# } else { "," }, chosen.name)?;
                write_member(out, ":", &fragments)?;
            }
        }
        out.extend((out.len() > start).then_some(b'}'));
        Ok(())
    }
}

impl Step for Highlighter<'_> {
    fn write(&mut self, hit: &mut Fetched, out: &mut Vec<u8>) -> Result<()> {
        if self.fields.is_empty() { Ok(()) } else { self.write_for(hit.source()?, out) }
    }
}

impl Chosen<'_> {
    /// `tag_bytes` is the sum for the hit so far.
    fn fragments(&self, values: &[String], index_limit: usize, tag_bytes: &mut usize) -> Result<Vec<String>> {
        let style = self.style;
        let (mut parts, mut base) = (Vec::new(), 0);
        for value in values {
            let length = value.chars().count();
            parts.push(self.analysed_part(value, length, base, index_limit)?);
            base += length + 1;
        }
        // For the unified highlighter a phrase may span values, as it does in the index.
        for parts in parts.chunks_mut(if style.is_plain { 1 } else { usize::MAX }) {
            self.needles.iter().try_for_each(|(field, needles)| value::mark(parts, field, needles, style.is_plain))?;
        }
        let texts: Vec<_> = parts.into_iter().filter_map(Part::into_text).collect();
        let is_keyword = matches!(self.field.kind, FieldKind::Keyword { .. });
        let fragments = match style.is_plain {
            true => plain::fragments(&texts, style),
            false => unified::fragments(&texts, base.saturating_sub(1), is_keyword, style),
        };
        if fragments.is_empty() && style.no_match_size > 0 {
            return Ok(Vec::from_iter(self.opening(values)?));
        }
        let marks: usize = fragments.iter().map(|fragment| fragment.marks.len()).sum();
        *tag_bytes += marks * style.tags.iter().map(String::len).sum::<usize>();
        let limit = model::memory::scaled(MAX_TAG_BYTES_PER_HIT);
        if *tag_bytes > limit {
            return Err(Error::IllegalArgument(format!(
                "the tags in the highlight of one hit would take more than {} MB, a limit that follows from \
                 [--memory-limit]; ask for fewer fragments, or use shorter tags",
                limit >> 20
            )));
        }
        Ok(fragments.iter().map(|fragment| fragment.render(style)).collect())
    }

    /// As much of a value as may be analysed, when `base` characters of the field come before it.
    fn analysed_part<'v>(&self, value: &'v str, length: usize, base: usize, index_limit: usize) -> Result<Part<'v>> {
        let own_limit = self.style.max_analyzed_offset.filter(|&limit| limit <= index_limit);
        if base + length <= own_limit.unwrap_or(index_limit) {
            return Ok(Part::new(value, base, value.len(), usize::MAX));
        }
        let Some(limit) = own_limit else {
            return Err(Error::IllegalArgument(format!(
                "the field [{}] of a hit is longer than the [{index_limit}] characters that may be analysed for \
                 highlighting: set a lower [max_analyzed_offset] in the request, or raise \
                 [index.highlight.max_analyzed_offset]",
                self.name
            )));
        };
        let byte = |chars: usize| value.char_indices().nth(chars).map_or(value.len(), |(at, _)| at);
        let part = |room| Part::new(value, base, byte(room + LONGEST_WORD), byte(room));
        Ok(limit.checked_sub(base).map_or(Part::new(value, base, 0, 0), part))
    }

    /// What `no_match_size` shows.
    fn opening(&self, values: &[String]) -> Result<Option<String>> {
        let Style { is_plain, no_match_size: size, .. } = *self.style;
        let Some(value) = values.iter().find(|value| !value.is_empty()) else { return Ok(None) };
        let head = value.char_indices().nth(size + LONGEST_WORD).map_or(&value[..], |(at, _)| &value[..at]);
        let tokens = if is_plain { self.field.analyzer().tokens(head)? } else { Vec::new() };
        let text = &Text::new(head, Vec::new(), tokens.into_iter().map(|token| token.offsets).collect(), 0);
        let span = if is_plain { plain::opening(text, size) } else { unified::opening(text, size) };
        Ok((!span.is_empty()).then(|| Fragment { text, span, marks: &[], score: 0.0 }.render(self.style)))
    }
}

/// How far past a limit a text is read, to find the end of the word that the limit falls in.
const LONGEST_WORD: usize = 256;
