//! The `highlight` of a request.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::options::{Options, number, one_or_many};
use crate::{Error, Query};

type Result<T> = std::result::Result<T, Error>;

const MAX_FIELDS: usize = 1024;
/// A tag is repeated for each match.
const MAX_TAG_BYTES: usize = 1024;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Highlight {
    /// Names and patterns. Of those that fit a field, the last counts.
    pub(super) fields: Vec<(String, Style)>,
    /// Each `highlight_query`.
    pub(super) queries: Vec<Query>,
}

/// How one field is highlighted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Style {
    pub(super) is_plain: bool,
    pub(super) tags: [String; 2],
    pub(super) escapes_html: bool,
    /// In characters.
    pub(super) fragment_size: usize,
    /// 0 shows each value whole.
    pub(super) fragments: usize,
    pub(super) is_by_score: bool,
    pub(super) no_match_size: usize,
    /// Of the unified highlighter: whether a fragment is one word, and not sentences.
    pub(super) is_by_word: bool,
    /// Of the plain highlighter: whether a fragment may end inside a phrase, and the last one be short.
    pub(super) is_simple: bool,
    pub(super) require_field_match: bool,
    /// Its place in `queries`.
    pub(super) query: Option<usize>,
    /// Other fields, whose analyzers and matches apply to this one's text.
    pub(super) matched_fields: Vec<String>,
    pub(super) max_analyzed_offset: Option<usize>,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            is_plain: false,
            tags: ["<em>", "</em>"].map(String::from),
            escapes_html: false,
            fragment_size: 100,
            fragments: 5,
            is_by_score: false,
            no_match_size: 0,
            is_by_word: false,
            is_simple: false,
            require_field_match: true,
            query: None,
            matched_fields: Vec::new(),
            max_analyzed_offset: None,
        }
    }
}

impl Highlight {
    pub(crate) fn parse(json: &Value) -> Result<Self> {
        let mut highlight = Self::default();
        let mut options = Options::new("[highlight]".into(), json)?;
        let mut shared = Style::default();
        shared.read(&mut options, &mut highlight.queries)?;
        // An array of objects gives the fields an order.
        for group in options.take("fields").map_or(&[][..], one_or_many) {
            let group = group.as_object().ok_or_else(|| options.error("needs an object of [fields]"))?;
            for (name, json) in group {
                if highlight.fields.len() == MAX_FIELDS {
                    return Err(options.error(format_args!("takes at most {MAX_FIELDS} [fields]")));
                }
                let mut style = shared.clone();
                options.within(name, json, |options| {
                    style.matched_fields =
                        options.read("matched_fields", "a list of names", names)?.unwrap_or_default();
                    style.read(options, &mut highlight.queries)
                })?;
                highlight.fields.push((name.clone(), style));
            }
        }
        options.finish().map(|()| highlight)
    }

    pub(crate) fn queries_mut(&mut self) -> &mut [Query] {
        &mut self.queries
    }
}

impl Style {
    /// Takes in the options that are given, and keeps the others.
    fn read(&mut self, options: &mut Options, queries: &mut Vec<Query>) -> Result<()> {
        for (key, words, is_second) in [
            ("type", ["unified", "plain"], &mut self.is_plain),
            ("encoder", ["default", "html"], &mut self.escapes_html),
            ("order", ["none", "score"], &mut self.is_by_score),
            ("boundary_scanner", ["sentence", "word"], &mut self.is_by_word),
            ("fragmenter", ["span", "simple"], &mut self.is_simple),
        ] {
            *is_second = options.word(key, &words)?.map_or(*is_second, |word| word == words[1]);
        }
        for (key, size) in [
            ("fragment_size", &mut self.fragment_size),
            ("number_of_fragments", &mut self.fragments),
            ("no_match_size", &mut self.no_match_size),
        ] {
            *size = count(options, key)?.unwrap_or(*size);
        }
        // The second is OpenSearch's name.
        for key in ["max_analyzed_offset", "max_analyzer_offset"] {
            self.max_analyzed_offset = count(options, key)?.or(self.max_analyzed_offset);
        }
        self.require_field_match = options.flag("require_field_match")?.unwrap_or(self.require_field_match);
        if let Some(query) = options.take("highlight_query") {
            self.query = Some(queries.len());
            queries.push(Query::parse(query)?);
        }
        // These tune the `fvh` highlighter, or choose where a text is read from, or have no effect at all.
        for key in ["boundary_chars", "boundary_max_scan", "fragment_offset", "phrase_limit", "force_source"] {
            options.take(key);
        }
        options.string("boundary_scanner_locale")?;
        options.flag("highlight_filter")?;
        self.read_tags(options)
    }

    /// Only `fvh` uses any tag but the first.
    fn read_tags(&mut self, options: &mut Options) -> Result<()> {
        if let Some(schema) = options.word("tags_schema", &["default", "styled"])? {
            self.tags = [if schema == "styled" { r#"<em class="hlt1">"# } else { "<em>" }, "</em>"].map(String::from);
        }
        let first = |json| names(json)?.into_iter().next().filter(|tag| tag.len() <= MAX_TAG_BYTES);
        let expected = format!("a list of tags of up to {MAX_TAG_BYTES} bytes");
        match (options.read("pre_tags", &expected, first)?, options.read("post_tags", &expected, first)?) {
            (Some(_), None) => return Err(options.error("has [pre_tags], and so needs [post_tags]")),
            (pre, Some(post)) => self.tags = [pre.unwrap_or_else(|| self.tags[0].clone()), post],
            (None, None) => {}
        }
        Ok(())
    }
}

/// -1 leaves an option as it is.
fn count(options: &mut Options, key: &str) -> Result<Option<usize>> {
    let whole = |json| number(json).filter(|count| *count >= -1.0 && count.fract() == 0.0);
    let count = options.read(key, "a whole number of at least 0", whole)?;
    Ok(count.filter(|count| *count >= 0.0).map(|count| count.min(i32::MAX.into()) as usize))
}

fn names(json: &Value) -> Option<Vec<String>> {
    let names = Some(one_or_many(json)).filter(|names| names.len() <= MAX_FIELDS)?;
    names.iter().map(|name| name.as_str().map(str::to_owned)).collect()
}
