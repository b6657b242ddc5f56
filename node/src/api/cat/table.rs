//! Renders every `_cat` table: chooses the columns, sorts the rows, and writes text or JSON.

use std::cmp::Ordering;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::header::ACCEPT;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use model::{Failure, Kind, wildcard};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::http::{Error, Json};

/// How often `h` or `s` may name a column.
const MAX_COLUMNS: usize = 256;
/// A longer cell juts out of its column. Otherwise one list of names could swell every row, and `format!` panics at a
/// width past 65,535.
const MAX_WIDTH: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cell {
    Empty,
    Count(u64),
    Bytes(u64),
    Time(Duration),
    Text(String),
}

impl Cell {
    pub(super) fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    /// In UTC, for seconds since the Unix epoch.
    pub(super) fn time_of_day(seconds: u64) -> Self {
        Self::Text(format!("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60))
    }
}

pub(super) struct Column<Row> {
    /// Its name, then its short names, with commas between them.
    names: &'static str,
    help: &'static str,
    by_default: bool,
    cell: fn(&Row) -> Option<Cell>,
}

impl<Row> Column<Row> {
    pub(super) fn new(names: &'static str, help: &'static str, cell: fn(&Row) -> Option<Cell>) -> Self {
        Self { names, help, by_default: true, cell }
    }

    /// A column that is shown only when `h` names it.
    pub(super) fn extra(names: &'static str, help: &'static str, cell: fn(&Row) -> Option<Cell>) -> Self {
        Self { by_default: false, ..Self::new(names, help, cell) }
    }

    fn name(&self) -> &'static str {
        self.names.split_once(',').map_or(self.names, |(name, _)| name)
    }

    fn of(&self, row: &Row) -> Cell {
        (self.cell)(row).unwrap_or(Cell::Empty)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct TableParams {
    v: bool,
    help: bool,
    h: Vec<String>,
    s: Vec<String>,
    format: Option<Format>,
    bytes: Option<Unit>,
    time: Option<TimeUnit>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    #[serde(alias = "txt")]
    Text,
    Json,
}

/// The format that the `Accept` header lists first.
impl<S: Sync> FromRequestParts<S> for Format {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        let accept = parts.headers.get(ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let first = accept.split([',', ';']).next().unwrap_or_default();
        Ok(if first.trim_end().ends_with("json") { Self::Json } else { Self::Text })
    }
}

/// Each is 1024 times the one before.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Unit {
    B,
    #[serde(alias = "k")]
    Kb,
    #[serde(alias = "m")]
    Mb,
    #[serde(alias = "g")]
    Gb,
    #[serde(alias = "t")]
    Tb,
    #[serde(alias = "p")]
    Pb,
}

/// Each stands for its length in nanoseconds.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
#[repr(u64)]
enum TimeUnit {
    Nanos = 1,
    Micros = 1_000,
    Ms = 1_000_000,
    S = 1_000_000_000,
    M = 60_000_000_000,
    H = 3_600_000_000_000,
    D = 86_400_000_000_000,
}

impl TableParams {
    pub(super) fn render<Row>(
        &self,
        accepted: Format,
        columns: &[Column<Row>],
        rows: &[Row],
    ) -> Result<Response, Error> {
        if self.help {
            return Ok(help(columns).into_response());
        }
        let (shown, rows) = (self.shown(columns)?, self.sorted(columns, rows)?);
        let cells = rows.into_iter().map(|row| shown.iter().map(|(_, column)| column.of(row)).collect::<Vec<_>>());
        let headings = shown.iter().map(|(heading, _)| *heading);
        if self.format.unwrap_or(accepted) == Format::Json {
            let object = |cells: Vec<Cell>| -> Map<String, Value> {
                headings.clone().map(String::from).zip(cells.iter().map(|cell| self.print(cell).into())).collect()
            };
            return Ok(Json(cells.map(object).collect::<Vec<_>>()).into_response());
        }
        let header = self.v.then(|| headings.map(Cell::text).collect());
        Ok(self.align(&header.into_iter().chain(cells).collect::<Vec<_>>()).into_response())
    }

    /// The columns to show, each under the name by which it was asked for.
    fn shown<'a, Row>(&'a self, columns: &'a [Column<Row>]) -> Result<Vec<(&'a str, &'a Column<Row>)>, Failure> {
        let named = |column: &'a Column<Row>| (column.name(), column);
        if self.h.is_empty() {
            return Ok(columns.iter().filter(|column| column.by_default).map(named).collect());
        }
        let mut shown = Vec::new();
        for name in bounded("h", &self.h)? {
            if name.contains('*') {
                shown.extend(columns.iter().filter(|column| wildcard::matches(name, column.name())).map(named));
            } else {
                shown.push((name, find(columns, name)?));
            }
        }
        Ok(shown)
    }

    fn sorted<'a, Row>(&self, columns: &[Column<Row>], rows: &'a [Row]) -> Result<Vec<&'a Row>, Failure> {
        let mut keys = Vec::new();
        for key in bounded("s", &self.s)? {
            let descending = key.strip_suffix(":desc");
            let name = descending.or(key.strip_suffix(":asc")).unwrap_or(key);
            keys.push((find(columns, name)?, descending.is_some()));
        }
        let mut rows: Vec<_> = rows.iter().collect();
        rows.sort_by(|&a, &b| {
            let mut orders = keys.iter().map(|&(column, descending)| {
                let order = column.of(a).cmp(&column.of(b));
                if descending { order.reverse() } else { order }
            });
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        Ok(rows)
    }

    fn print(&self, cell: &Cell) -> Option<String> {
        match (cell, self.bytes) {
            (Cell::Empty, _) => None,
            (Cell::Text(text), _) => Some(text.clone()),
            (Cell::Count(count), _) => Some(count.to_string()),
            (Cell::Time(time), _) => Some(
                self.time.map_or_else(|| readable_time(*time), |unit| (time.as_nanos() / unit as u128).to_string()),
            ),
            (Cell::Bytes(bytes), Some(unit)) => Some((bytes >> (10 * unit as u32)).to_string()),
            (Cell::Bytes(bytes), None) => Some(readable_size(*bytes)),
        }
    }

    /// Pads cells into columns, with numbers to the right. No cell can break its line.
    fn align(&self, rows: &[Vec<Cell>]) -> String {
        let mut lines = vec![String::new(); rows.len()];
        for column in 0..rows.first().map_or(0, Vec::len) {
            let cells = || rows.iter().map(|row| &row[column]);
            let numeric = cells().any(|cell| matches!(cell, Cell::Count(_) | Cell::Bytes(_) | Cell::Time(_)));
            let texts: Vec<_> =
                cells().map(|cell| self.print(cell).unwrap_or_default().replace(char::is_control, " ")).collect();
            let width = texts.iter().map(|text| text.chars().count()).max().unwrap_or(0).min(MAX_WIDTH);
            for (line, text) in lines.iter_mut().zip(texts) {
                line.push_str(&if numeric { format!("{text:>width$} ") } else { format!("{text:width$} ") });
            }
        }
        lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }
}

fn bounded<'a>(parameter: &str, names: &'a [String]) -> Result<&'a [String], Failure> {
    if names.len() > MAX_COLUMNS {
        return Err(Kind::IllegalArgument.because(format_args!("[{parameter}] may name at most {MAX_COLUMNS} columns")));
    }
    Ok(names)
}

fn find<'a, Row>(columns: &'a [Column<Row>], name: &str) -> Result<&'a Column<Row>, Failure> {
    let found = columns.iter().find(|column| column.names.split(',').any(|known| known == name));
    found.ok_or_else(|| Kind::IllegalArgument.because(format_args!("unknown column [{name}]; ?help lists the columns")))
}

fn help<Row>(columns: &[Column<Row>]) -> String {
    let row = |column: &Column<Row>| {
        let short = column.names.split_once(',').map_or("", |(_, short)| short);
        [column.name(), "|", short, "|", column.help].map(Cell::text).into()
    };
    TableParams::default().align(&columns.iter().map(row).collect::<Vec<_>>())
}

/// A size in its largest unit, cut to one decimal: `4.5kb`.
fn readable_size(bytes: u64) -> String {
    const UNITS: [&str; 6] = ["b", "kb", "mb", "gb", "tb", "pb"];
    let power = (bytes.max(1).ilog2() as usize / 10).min(UNITS.len() - 1);
    in_tenths((u128::from(bytes) * 10) >> (10 * power), UNITS[power])
}

/// A time in its largest unit, cut to one decimal: `1.5m`.
fn readable_time(time: Duration) -> String {
    use TimeUnit::{D, H, M, Ms, S};
    let mut units = [(D, "d"), (H, "h"), (M, "m"), (S, "s")].into_iter();
    let (unit, name) = units.find(|&(unit, _)| time.as_nanos() >= unit as u128).unwrap_or((Ms, "ms"));
    in_tenths(time.as_nanos() * 10 / unit as u128, name)
}

fn in_tenths(tenths: u128, unit: &str) -> String {
    match tenths % 10 {
        0 => format!("{}{unit}", tenths / 10),
        tenth => format!("{}.{tenth}{unit}", tenths / 10),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    async fn table(params: Value) -> Result<String, Error> {
        let columns: [Column<(&str, Option<u64>)>; 2] = [
            Column::new("index,i", "its name", |row| Some(Cell::text(row.0))),
            Column::new("store.size,ss", "its size", |row| row.1.map(Cell::Bytes)),
        ];
        let rows = [("töpfe\n", Some(999)), ("b", Some(4700)), ("c", None)];
        let response = serde_json::from_value::<TableParams>(params).unwrap().render(Format::Text, &columns, &rows)?;
        Ok(String::from_utf8(axum::body::to_bytes(response.into_body(), 1000).await.unwrap().into()).unwrap())
    }

    #[tokio::test]
    async fn rows_sort_by_value_and_line_up() {
        let text = table(json!({"v": true, "s": ["ss:desc"]})).await.unwrap();
        assert_eq!(text, "index  store.size\nb           4.5kb\ntöpfe        999b\nc\n");
    }

    #[test]
    fn a_huge_cell_is_shown_whole_and_swells_no_other_row() {
        let huge = "x".repeat(70_000);
        let text =
            TableParams::default().align(&[huge.as_str(), "y"].map(|name| vec![Cell::text(name), Cell::Count(1)]));
        assert_eq!(text, format!("{huge} 1\n{:MAX_WIDTH$} 1\n", "y"));
    }

    #[test]
    fn a_time_reads_in_its_largest_unit() {
        assert_eq!(
            [0, 999, 1050, 90_000].map(Duration::from_millis).map(readable_time),
            ["0ms", "999ms", "1s", "1.5m"]
        );
    }

    #[tokio::test]
    async fn columns_are_chosen_by_short_name_or_pattern() {
        let text = table(json!({"h": ["st*", "i"], "s": ["i"], "format": "json", "bytes": "k"})).await.unwrap();
        assert!(text.starts_with(r#"[{"store.size":"4","i":"b"},{"store.size":null,"i":"c"}"#), "{text}");
        assert!(table(json!({"h": ["colour"]})).await.unwrap_err().0.reason.contains("[colour]"));
    }
}
