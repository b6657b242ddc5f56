//! Makes a field of its parameters. Most types are a few choices on top of one of the [`FieldKind`]s, which is all that
//! the engine and searches tell apart.

use std::sync::Arc;

use analysis::Analyzer;
use serde_json::Value;

use crate::completion::{Completion, Context};
use crate::date::DateFormat;
use crate::error::Error;
use crate::field::{Detail, Field, FieldId, FieldKind, Form, Readers, scalar_text};
use crate::number::NumberType;
use crate::parameters::{Parameters, strings};
use crate::{flattened, geo, range};

const POSITION_INCREMENT_GAP: u32 = 100;

impl Parameters<'_> {
    /// The field, without its multi-fields.
    pub(crate) fn into_field(mut self, id: FieldId) -> Result<Field, Error> {
        let readers = self.readers()?;
        let (kind, form) = (self.kind(&readers.index)?, self.form());
        let is_constant = matches!(form, Form::Constant(_));
        let similarity = self.basis.similarity(self.text("similarity").unwrap_or("default"));
        Ok(Field {
            id,
            name: self.field.to_owned(),
            type_name: self.type_name,
            indexed: self.flag("index") || is_constant || self.type_name == "completion",
            doc_values: self.flag("doc_values") || is_constant,
            stored: self.flag("store"),
            coerce: self.flag("coerce"),
            ignore_malformed: self.flag("ignore_malformed"),
            detail: match self.text("index_options") {
                Some("docs") => Detail::Documents,
                Some("freqs") => Detail::Frequencies,
                _ => Detail::Positions,
            },
            similarity: similarity.ok_or_else(|| self.refuse("similarity", "names none that the index defines"))?,
            copy_to: self.values.get("copy_to").and_then(strings).unwrap_or_default(),
            null_value: self.null_value(&kind)?,
            kind,
            form,
            readers,
            implied: false,
            multi_fields: Vec::new(),
            parameters: self.values,
        })
    }

    fn kind(&self, analyzer: &Analyzer) -> Result<FieldKind, Error> {
        let format =
            || DateFormat::parse(self.text("format").unwrap_or_default()).map_err(|it| self.invalid("format", it));
        let date = || {
            if self.values.contains_key("format") { format() } else { Ok(DateFormat::default()) }.map(FieldKind::Date)
        };
        Ok(match self.type_name {
            "text" | "match_only_text" | "search_as_you_type" => {
                if self.count("max_shingle_size").is_some_and(|size| !(2..=4).contains(&size)) {
                    return Err(self.refuse("max_shingle_size", "must be from 2 to 4"));
                }
                let own = self.count("position_increment_gap").filter(|&gap| gap != POSITION_INCREMENT_GAP);
                let gap = own.or(analyzer.position_increment_gap()).unwrap_or(POSITION_INCREMENT_GAP);
                FieldKind::Text { norms: self.flag("norms"), position_increment_gap: gap }
            }
            "keyword" | "wildcard" | "constant_keyword" | "flattened" | "binary" => {
                FieldKind::Keyword { ignore_above: self.count("ignore_above").unwrap_or(u32::MAX) }
            }
            "date" => date()?,
            "date_range" => FieldKind::Range(date()?.into()),
            "ip_range" => FieldKind::Range(FieldKind::Ip.into()),
            name if let Some(number) = name.strip_suffix("_range").and_then(plain_number) => {
                FieldKind::Range(FieldKind::Number(number).into())
            }
            "date_nanos" => FieldKind::DateNanos(format()?),
            "boolean" => FieldKind::Boolean,
            "ip" => FieldKind::Ip,
            "geo_point" => FieldKind::GeoPoint(geo::Rules {
                ignore_malformed: self.flag("ignore_malformed"),
                ignore_z_value: self.flag("ignore_z_value"),
            }),
            "completion" => FieldKind::Completion(Completion {
                preserve_separators: self.flag("preserve_separators"),
                preserve_position_increments: self.flag("preserve_position_increments"),
                contexts: self
                    .values
                    .get("contexts")
                    .and_then(|json| Context::parse_all(json).ok())
                    .unwrap_or_default(),
                max_input_length: self.count("max_input_length").unwrap_or_default(),
            }),
            "token_count" => FieldKind::Number(NumberType::Integer),
            name => {
                let scaled = || self.values.get("scaling_factor")?.as_f64().map(NumberType::ScaledFloat);
                let number = plain_number(name).or_else(scaled);
                FieldKind::Number(number.ok_or_else(|| self.refuse("scaling_factor", "is required"))?)
            }
        })
    }

    fn form(&self) -> Form {
        match self.type_name {
            "constant_keyword" => Form::Constant(self.text("value").map(Arc::from)),
            "flattened" => Form::Flattened { depth_limit: self.count("depth_limit").unwrap_or_default() },
            "token_count" => Form::TokenCount { counts_gaps: self.flag("enable_position_increments") },
            _ if self.text("normalizer").is_some() => Form::Normalized,
            _ => Form::Plain,
        }
    }

    fn readers(&self) -> Result<Readers, Error> {
        let analyzers = &self.basis.analyzers;
        let Some(name) = self.text("analyzer") else {
            let normalizer = self.text("normalizer").map(|name| analyzers.normalizer(name)).transpose();
            let index = normalizer.map_err(|error| self.invalid("normalizer", error))?;
            let index = index.unwrap_or_else(|| Analyzer::keyword().clone());
            let search = if self.flag("split_queries_on_whitespace") { index.by_word() } else { index.clone() };
            return Ok(Readers { search, quote: index.clone(), index });
        };
        let find = |key, name| analyzers.analyzer(name).map_err(|error| self.invalid(key, error));
        let index = find("analyzer", name)?;
        if index.is_updateable() {
            return Err(self.refuse("analyzer", "has a filter that is [updateable], and so can only be for searches"));
        }
        // The defaults of the index hold only for a field that names no analyzer of its own.
        let choose = |key, default, inherits: bool, fallback: &Analyzer| match self.text(key) {
            Some(name) => find(key, name),
            None => Ok(analyzers.defined(default).filter(|_| inherits).unwrap_or(fallback).clone()),
        };
        let search = choose("search_analyzer", "default_search", name == "default", &index)?;
        let inherits = name == "default" && self.text("search_analyzer").is_none();
        let quote = choose("search_quote_analyzer", "default_search_quoted", inherits, &search)?;
        Ok(Readers { index, search, quote })
    }

    /// Checks `null_value`, and gives it the JSON type that the field's values have.
    fn null_value(&mut self, kind: &FieldKind) -> Result<Option<String>, Error> {
        if let Some(point @ Value::Object(_)) = self.values.get("null_value") {
            return Ok(Some(format!("{},{}", point["lat"], point["lon"])));
        }
        let Some(text) = self.text("null_value").map(str::to_owned) else { return Ok(None) };
        let shown = match kind {
            FieldKind::Number(number) => number.code(&text, false).map(|code| number.to_json(code)),
            FieldKind::Boolean => kind.code(&text).map(|_| (text == "true").into()),
            FieldKind::Date(_) | FieldKind::DateNanos(_) => kind.code(&text).map(|_| text.as_str().into()),
            _ => kind.term(&text).map(|term| kind.print_term(&term).into()),
        };
        self.values["null_value"] = shown.map_err(|error| self.invalid("null_value", error))?;
        Ok(self.values.get("null_value").and_then(scalar_text).map(String::from))
    }
}

fn plain_number(type_name: &str) -> Option<NumberType> {
    use NumberType::*;
    [Long, Integer, Short, Byte, UnsignedLong, Double, Float, HalfFloat]
        .into_iter()
        .find(|number| number.name() == type_name)
}

impl Field {
    /// The multi-fields that its type brings along, still without ids of their own.
    pub(crate) fn implied_fields(&self) -> Vec<Self> {
        let implied = |leaf: &str, readers| Self {
            name: format!("{}.{leaf}", self.name),
            readers,
            implied: true,
            stored: false,
            copy_to: Vec::new(),
            multi_fields: Vec::new(),
            ..self.clone()
        };
        let shingled = |size| {
            let Readers { index, search, quote } = &self.readers;
            let [index, search, quote] = [index, search, quote].map(|analyzer| analyzer.with_shingles(size));
            Readers { index, search, quote }
        };
        match self.type_name {
            "flattened" => vec![Self { form: Form::Keyed, ..implied(flattened::KEYED, self.readers.clone()) }],
            "search_as_you_type" => {
                let most = self.parameters.get("max_shingle_size").and_then(Value::as_u64).unwrap_or(3) as usize;
                let starts = Readers { index: self.readers.index.with_prefixes(most), ..shingled(most) };
                let mut prefixes = implied("_index_prefix", starts);
                if let FieldKind::Text { norms, .. } = &mut prefixes.kind {
                    *norms = false;
                }
                (2..=most).map(|size| implied(&format!("_{size}gram"), shingled(size))).chain([prefixes]).collect()
            }
            _ if let FieldKind::Range(bounds) = &self.kind => {
                let end =
                    |leaf| Self { form: Form::End, kind: (**bounds).clone(), ..implied(leaf, self.readers.clone()) };
                range::ENDS.map(end).into()
            }
            _ => Vec::new(),
        }
    }
}
