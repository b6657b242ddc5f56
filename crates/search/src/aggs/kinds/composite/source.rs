//! One source of a `composite`: as the request defines it, and as a shard reads it.

use std::cmp::Ordering;

use jiff::tz::TimeZone;
use mapping::code;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::aggs::Result;
use crate::aggs::collector::{Block, Scope};
use crate::aggs::field::{Expects, FieldOptions, FieldType, ValueType};
use crate::aggs::kinds::date_histogram::{parse_interval, parse_offset};
use crate::aggs::memo::Memo;
use crate::aggs::part::Key;
use crate::aggs::rounding::{Interval, Rounding};
use crate::aggs::source::{Numbers, Rows, Source};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Component {
    pub(super) name: String,
    grouping: Grouping,
    descending: bool,
    /// Where documents without a value go, if they have a bucket.
    absent: Option<End>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Grouping {
    Terms,
    Numbers { interval: f64 },
    Dates { interval: Interval, offset: i64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum End {
    First,
    Last,
}

impl Component {
    /// Reads `{NAME: {TYPE: {OPTIONS}}}`.
    pub(super) fn parse(composite: &Options, json: &Value) -> Result<(Self, FieldOptions)> {
        fn only(json: &Value) -> Option<(&String, &Value)> {
            json.as_object().filter(|object| object.len() == 1)?.iter().next()
        }
        let written = only(json).and_then(|(name, json)| Some((name, only(json)?)));
        let (name, (kind, json)) =
            written.ok_or_else(|| composite.invalid("sources", "objects with one name and one type each"))?;
        let options = &mut Options::new(format!("[{kind}] source [{name}]"), json)?;
        let (grouping, expects) = match kind.as_str() {
            "terms" => (Grouping::Terms, Expects::Anything),
            "histogram" => {
                let interval = options.number("interval")?.filter(|interval| *interval > 0.0);
                let interval = interval.ok_or_else(|| options.invalid("interval", "greater than 0"))?;
                (Grouping::Numbers { interval }, Expects::Numbers)
            }
            "date_histogram" => {
                (Grouping::Dates { interval: parse_interval(options)?, offset: parse_offset(options)? }, Expects::Dates)
            }
            _ => return Err(options.error("is not supported")),
        };
        if options.take("missing").is_some() {
            return Err(options.error("does not support [missing]; use [missing_bucket]"));
        }
        let descending = options.word("order", &["asc", "desc"])? == Some("desc");
        let has_bucket = options.flag("missing_bucket")?.unwrap_or(false);
        let end = match options.word("missing_order", &["default", "first", "last"])? {
            None | Some("default") => {
                if descending {
                    End::Last
                } else {
                    End::First
                }
            }
            _ if !has_bucket => return Err(options.error("takes [missing_order] only with [missing_bucket]")),
            Some("first") => End::First,
            Some(_) => End::Last,
        };
        let field = FieldOptions::parse(options, expects)?;
        options.finish()?;
        Ok((Self { name: name.clone(), grouping, descending, absent: has_bucket.then_some(end) }, field))
    }

    pub(super) fn parse_after(&self, after: &mut Options) -> Result<Option<String>> {
        match after.take_first_of(&[&self.name]) {
            Some((_, Value::Null)) if self.absent.is_some() => Ok(None),
            Some((name, value)) => after.as_text(name, value).map(Some),
            None => Err(after.error(format_args!("needs a value for the source [{}]", self.name))),
        }
    }

    /// Gives a shard's key the type of all.
    pub(super) fn convert(&self, key: &Key, common: &FieldType) -> Key {
        match (self.grouping, key, &common.values) {
            (Grouping::Terms, Key::Whole(whole), ValueType::Float) => Key::float(*whole as f64),
            _ => key.clone(),
        }
    }

    pub(super) fn compare(&self, a: &Key, b: &Key) -> Ordering {
        match [a, b].map(|key| *key == Key::Missing) {
            [false, false] if self.descending => b.cmp(a),
            [false, false] => a.cmp(b),
            [a, b] if self.absent == Some(End::Last) => a.cmp(&b),
            [a, b] => b.cmp(&a),
        }
    }
}

/// One member of a bucket's `key`. A date is a number unless a `format` is given.
pub(super) fn show(key: &Key, field: &FieldOptions, common: &FieldType, zone: &TimeZone) -> Value {
    let is_raw = matches!(common.values, ValueType::Date(_)) && !field.has_format();
    if is_raw { common.label(key, zone).0 } else { common.show(key, zone) }
}

/// A value's place among those of a source: the less, the earlier. Even cells are values, and odd ones lie between.
pub(super) type Cell = u128;

/// A component on one shard.
pub(super) struct Reader<'a> {
    component: &'a Component,
    field: &'a FieldOptions,
    source: Source<'a>,
    rounder: Rounder,
    pub(super) cells: Cells,
}

enum Rounder {
    None,
    Numbers(Numbers, f64),
    Dates(Box<Memo>),
}

/// Turns the codes of rounded values into cells.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    pub(super) descending: bool,
    /// That of a document without a value.
    pub(super) absent: Option<Cell>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(component: &'a Component, field: &'a FieldOptions, scope: Scope<'a>) -> Result<Self> {
        let source = Source::new(field, scope)?;
        let rounder = match component.grouping {
            Grouping::Terms => Rounder::None,
            Grouping::Numbers { interval } => Rounder::Numbers(source.numbers(), interval),
            Grouping::Dates { interval, offset } => {
                Rounder::Dates(Box::new(Memo::new(&source, Rounding { interval, zone: field.zone()? }, offset, scope)?))
            }
        };
        let absent = component.absent.map(|end| if end == End::First { 0 } else { Cell::MAX });
        Ok(Self { component, field, source, rounder, cells: Cells { descending: component.descending, absent } })
    }

    pub(super) fn read(&mut self, block: Block) -> Result<Rows> {
        self.source.read_rows_as(block, |code| self.rounder.round(code))
    }

    /// The first and the last cell that the block can have, if that is known.
    pub(super) fn bounds(&mut self, block: Block) -> Option<[Cell; 2]> {
        let [a, b] = self.source.bounds(block)?.map(|code| self.cells.of(self.rounder.round(code)));
        Some([a.min(b), a.max(b)])
    }

    /// The cell of a value in `after`.
    pub(super) fn place(&self, text: Option<&str>, now_ms: i64) -> Result<Cell> {
        let Some(text) = text else { return Ok(self.cells.absent.unwrap_or_default()) };
        let values = match (self.component.grouping, &self.source.field_type().values) {
            // An index that lacks the field cannot tell its type, and has no value to compare with.
            _ if !self.source.field_type().mapped => return Ok(self.cells.of(0)),
            (_, dates @ ValueType::Date(_)) if self.field.has_format() => dates,
            (Grouping::Numbers { .. }, _) => &ValueType::Float,
            (Grouping::Dates { .. }, _) | (_, ValueType::Date(_)) if text.parse::<i64>().is_ok() => &ValueType::Whole,
            (_, values) => values,
        };
        let key = values.read(text, &self.field.zone()?, now_ms)?;
        let place = match self.component.grouping {
            Grouping::Terms => self.source.place(&key),
            Grouping::Numbers { .. } => Ok(code::from_f64(key.as_f64().unwrap_or_default() + 0.0)),
            Grouping::Dates { .. } => Ok(code::from_i64(key.as_f64().unwrap_or_default() as i64)),
        };
        Ok(match place {
            Ok(code) => self.cells.of(code),
            Err(next) if self.cells.descending => self.cells.of(next) + 1,
            Err(next) => self.cells.of(next) - 1,
        })
    }

    pub(super) fn key(&self, cell: Cell) -> Key {
        let Some(code) = self.cells.code(cell) else { return Key::Missing };
        match self.rounder {
            Rounder::None => self.source.key(code),
            Rounder::Numbers(..) => Key::Float(code),
            Rounder::Dates(_) => Key::Whole(code::to_i64(code)),
        }
    }
}

impl Rounder {
    #[inline]
    fn round(&mut self, code: u64) -> u64 {
        match self {
            Self::None => code,
            // Adding zero turns -0 into 0.
            Self::Numbers(numbers, interval) => {
                code::from_f64((numbers.decode(code) / *interval).floor() * *interval + 0.0)
            }
            Self::Dates(memo) => {
                let number = memo.number(code);
                code::from_i64(memo.start(number))
            }
        }
    }
}

impl Cells {
    #[inline]
    pub(super) fn of(self, code: u64) -> Cell {
        (Cell::from(if self.descending { !code } else { code }) + 1) * 2
    }

    fn code(self, cell: Cell) -> Option<u64> {
        let code = (Some(cell) != self.absent).then(|| (cell / 2 - 1) as u64)?;
        Some(if self.descending { !code } else { code })
    }
}
