//! The body of a search request, checked as far as it can be without a mapping.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fields::Origin;
use crate::options::{self, Options, number, one_or_many};
use crate::{
    Aggregations, Collapse, Error, Fields, Highlight, Insight, Query, Rescorer, SortKey, SourceFilter, Suggesters,
    Wanted,
};

/// How far matches are counted, unless a request says otherwise.
pub(crate) const USUAL_TOTAL: u32 = 10_000;

const MAX_SLICES: u32 = 1024;
const MAX_BOOSTS: usize = 1024;
/// The sort key that makes the order of a point in time total.
const TIEBREAKER: &str = "_shard_doc";

#[derive(Clone, Debug)]
pub struct Request {
    pub query: Query,
    pub post_filter: Option<Query>,
    pub min_score: Option<f32>,
    pub rescore: Vec<Rescorer>,
    pub terminate_after: Option<u32>,
    /// By index. Of two for one index, the first counts.
    pub indices_boost: Vec<(String, f32)>,
    pub slice: Option<Slice>,
    pub from: u32,
    pub size: u32,
    /// Empty for the best score first.
    pub sort: Vec<SortKey>,
    pub search_after: Option<Vec<Value>>,
    /// `None` leaves the choice to the kind of request.
    pub track_total_hits: Option<Tracking>,
    pub track_scores: bool,
    pub source: Option<SourceFilter>,
    pub stored_fields: Option<Vec<String>>,
    /// Of `fields` and `docvalue_fields`.
    pub fields: Vec<Wanted>,
    pub highlight: Option<Highlight>,
    pub version: bool,
    pub seq_no_primary_term: bool,
    pub insight: Insight,
    pub aggregations: Aggregations,
    pub suggest: Suggesters,
    pub timeout: Option<Duration>,
    pub collapse: Option<Collapse>,
    pub pit: Option<PointInTime>,
    /// In bytes.
    pub max_result_size: Option<u64>,
}

/// The point in time that a request searches.
#[derive(Clone, Debug)]
pub struct PointInTime {
    pub id: String,
    pub keep_alive: Option<Duration>,
}

impl PointInTime {
    fn parse(json: &Value) -> Result<Self, Error> {
        let mut options = Options::new("[pit]".into(), json)?;
        let id = options.required_text("id")?;
        let keep_alive = options.take("keep_alive").map(|value| time("keep_alive", value)).transpose()?.flatten();
        options.finish().map(|()| Self { id, keep_alive })
    }
}

/// One of `max` disjoint shares of the matches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slice {
    pub(crate) id: u32,
    pub(crate) max: u32,
    /// Whose value decides a document's share, if not its id.
    pub(crate) field: Option<String>,
}

impl Slice {
    fn parse(json: &Value) -> Result<Self, Error> {
        let mut options = Options::new("[slice]".into(), json)?;
        let field = options.text("field")?.filter(|name| name != "_id");
        let mut part = |key| count(key, options.take(key).unwrap_or(&Value::Null));
        let slice = Self { id: part("id")?, max: part("max")?, field };
        options.finish()?;
        if slice.id >= slice.max || !(2..=MAX_SLICES).contains(&slice.max) {
            let reason = format!("[slice] needs a [max] from 2 to {MAX_SLICES}, and an [id] below it");
            return Err(Error::IllegalArgument(reason));
        }
        Ok(slice)
    }
}

/// How far matches are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tracking {
    Off,
    UpTo(u32),
    Exact,
}

impl Default for Tracking {
    fn default() -> Self {
        Self::UpTo(USUAL_TOTAL)
    }
}

impl Default for Request {
    fn default() -> Self {
        Self {
            query: Query::default(),
            post_filter: None,
            min_score: None,
            rescore: Vec::new(),
            terminate_after: None,
            indices_boost: Vec::new(),
            slice: None,
            from: 0,
            size: 10,
            sort: Vec::new(),
            search_after: None,
            track_total_hits: None,
            track_scores: false,
            source: None,
            stored_fields: None,
            fields: Vec::new(),
            highlight: None,
            version: false,
            seq_no_primary_term: false,
            insight: Insight::default(),
            aggregations: Aggregations::default(),
            suggest: Suggesters::default(),
            timeout: None,
            collapse: None,
            pit: None,
            max_result_size: None,
        }
    }
}

impl Request {
    pub fn parse(json: &Value) -> Result<Self, Error> {
        let options = json.as_object().ok_or_else(|| Error::Parsing("a search request must be an object".into()))?;
        if options.contains_key("aggs") && options.contains_key("aggregations") {
            return Err(Error::Parsing("a search request takes [aggs] or [aggregations], not both".into()));
        }
        let mut request = Self::default();
        for (name, value) in options {
            request.set(name, value)?;
        }
        if options.contains_key("suggest") && !options.contains_key("query") && request.aggregations.is_empty() {
            request.set("query", &serde_json::json!({"match_none": {}}))?;
        }
        Ok(request)
    }

    /// Sets one option. Numbers and booleans may be text, as they are in a URL.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<(), Error> {
        match name {
            "query" => self.query = Query::parse(value)?,
            "post_filter" => self.post_filter = Some(Query::parse(value)?),
            "min_score" => self.min_score = Some(real(name, value)?),
            "rescore" => self.rescore = Rescorer::parse_all(value)?,
            "terminate_after" => self.terminate_after = Some(count(name, value)?).filter(|&count| count > 0),
            "indices_boost" => self.indices_boost = boosts(name, value)?,
            "slice" => self.slice = Some(Slice::parse(value)?),
            "from" => self.from = count(name, value)?,
            "size" => self.size = count(name, value)?,
            "sort" => self.sort = SortKey::parse_all(value)?,
            "search_after" => self.search_after = Some(scalars(name, value)?),
            "track_total_hits" => self.track_total_hits = Some(tracking(name, value)?),
            "track_scores" => self.track_scores = flag(name, value)?,
            "_source" => self.source = Some(SourceFilter::parse(value)?),
            "stored_fields" => self.stored_fields = Some(names(name, value)?),
            "fields" => self.fields.extend(Wanted::parse(name, Origin::Source, value)?),
            "docvalue_fields" => self.fields.extend(Wanted::parse(name, Origin::DocValues, value)?),
            "highlight" => self.highlight = Some(Highlight::parse(value)?),
            "version" => self.version = flag(name, value)?,
            "seq_no_primary_term" => self.seq_no_primary_term = flag(name, value)?,
            "aggs" | "aggregations" => self.aggregations = Aggregations::parse(value)?,
            "suggest" => self.suggest = Suggesters::parse(value)?,
            "timeout" => self.timeout = time(name, value)?,
            "collapse" => self.collapse = Some(Collapse::parse(value)?),
            "pit" => self.pit = Some(PointInTime::parse(value)?),
            "max_result_size" => self.max_result_size = Some(bytes(name, value)?),
            "explain" => self.insight.explain = flag(name, value)?,
            "include_named_queries_score" => self.insight.named_scores = flag(name, value)?,
            "profile" if !flag(name, value)? => {}
            // There are no statistics for these groups to count in.
            "stats" => _ = names(name, value)?,
            "script_fields" | "runtime_mappings" | "ext" if is_empty(value) => {}
            _ => return Err(Error::Parsing(format!("a search request does not support [{name}]"))),
        }
        Ok(())
    }

    /// Every query that the request holds, for what must be looked up before any shard runs them.
    pub fn queries_mut(&mut self) -> impl Iterator<Item = &mut Query> {
        let filters = self.sort.iter_mut().flat_map(SortKey::queries_mut).chain(self.aggregations.queries_mut());
        let highlighted = self.highlight.iter_mut().flat_map(Highlight::queries_mut);
        let others = self.post_filter.iter_mut().chain(self.rescore.iter_mut().map(|rescorer| &mut rescorer.query));
        std::iter::once(&mut self.query)
            .chain(others)
            .chain(self.insight.trial.as_mut().map(|(query, _)| query))
            .chain(filters)
            .chain(highlighted)
    }

    /// Refuses options that do not go together.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let sorts_by_group = |collapse: &Collapse| matches!(&self.sort[..], [key] if key.field() == collapse.field);
        let fault = if self.search_after.is_some() && self.from > 0 {
            "[from] must be 0 when [search_after] is used"
        } else if self.search_after.is_some() && !self.collapse.as_ref().is_none_or(sorts_by_group) {
            "[collapse] can only be used with [search_after] if the search is sorted on its field alone"
        } else if !self.rescore.is_empty() && self.collapse.is_some() {
            "[rescore] cannot be used with [collapse]"
        } else if self.pit.is_none() && self.sort.iter().any(|key| key.field() == TIEBREAKER) {
            "[_shard_doc] can only be sorted on in a point in time"
        } else {
            return Ok(());
        };
        Err(Error::Validation(fault.into()))
    }

    /// Ends the sort of a point in time with a key that no two hits share, so that `search_after` skips none. If that
    /// has no value for the key, it goes past all hits with its other values.
    pub(crate) fn break_ties(&mut self) {
        let has_ties = !self.sort.is_empty() && self.sort.iter().all(|key| key.field() != TIEBREAKER);
        if self.pit.is_some() && self.collapse.is_none() && self.rescore.is_empty() && has_ties {
            if let Some(after) = self.search_after.as_mut().filter(|after| after.len() == self.sort.len()) {
                after.push(i64::MAX.into());
            }
            self.sort.push(SortKey::by(TIEBREAKER));
        }
    }

    /// Refuses what makes no sense in a scroll.
    pub fn check_for_scroll(&self) -> Result<(), Error> {
        let fault = if self.from > 0 {
            "using [from] is not allowed in a scroll context"
        } else if self.size == 0 {
            "[size] cannot be [0] in a scroll context"
        } else if self.search_after.is_some() {
            "[search_after] cannot be used in a scroll context"
        } else if self.collapse.is_some() {
            "[collapse] cannot be used in a scroll context"
        } else if !self.rescore.is_empty() {
            "using [rescore] is not allowed in a scroll context"
        } else if self.pit.is_some() {
            "using a point in time is not allowed in a scroll context"
        } else if self.track_total_hits.is_some_and(|tracking| tracking != Tracking::Exact) {
            "disabling [track_total_hits] is not allowed in a scroll context"
        } else {
            return Ok(());
        };
        Err(Error::Validation(fault.into()))
    }

    /// What each hit shows.
    pub(crate) fn fields(&self) -> Result<Fields, Error> {
        let asks_for = |name| self.stored_fields.as_ref().map(|names| names.iter().any(|stored| stored == name));
        let source = match &self.source {
            Some(source) => source.clone(),
            None if asks_for("_source") == Some(false) => SourceFilter::disabled(),
            None => SourceFilter::default(),
        };
        let id = asks_for("_none_") != Some(true);
        if !id && (source.is_enabled() || self.stored_fields.as_ref().is_some_and(|names| names.len() > 1)) {
            return Err(Error::Validation("[stored_fields] cannot combine [_none_] with [_source] or a field".into()));
        }
        let mut values = Wanted::stored(self.stored_fields.as_deref().unwrap_or_default())?;
        if let Some(collapse) = &self.collapse {
            values.extend(Wanted::parse("collapse", Origin::DocValues, &collapse.field.as_str().into())?);
        }
        values.extend_from_slice(&self.fields);
        Ok(Fields {
            id,
            source,
            values,
            inner_hits: Vec::new(),
            highlight: self.highlight.clone(),
            version: self.version,
            seq_no_primary_term: self.seq_no_primary_term,
            insight: self.insight.clone(),
        })
    }
}

fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(serde_json::Map::is_empty)
}

fn flag(name: &str, value: &Value) -> Result<bool, Error> {
    options::flag(value)
        .ok_or_else(|| Error::IllegalArgument(format!("[{name}] must be true or false, found [{value}]")))
}

fn count(name: &str, value: &Value) -> Result<u32, Error> {
    let count = options::count(value).filter(|count| i32::try_from(*count).is_ok());
    count.map(|count| count as u32).ok_or_else(|| {
        Error::IllegalArgument(format!("[{name}] must be a whole number from 0 to {}, found [{value}]", i32::MAX))
    })
}

fn real(name: &str, value: &Value) -> Result<f32, Error> {
    let real = number(value).map(|real| real as f32).filter(|real| real.is_finite());
    real.ok_or_else(|| Error::IllegalArgument(format!("[{name}] must be a finite number, found [{value}]")))
}

fn boosts(name: &str, value: &Value) -> Result<Vec<(String, f32)>, Error> {
    let malformed = || Error::Parsing(format!("[{name}] must list objects, each an index and a boost of at least 0"));
    let mut boosts = Vec::new();
    for item in one_or_many(value) {
        for (index, boost) in item.as_object().ok_or_else(malformed)? {
            boosts.push((index.clone(), real(name, boost).ok().filter(|boost| *boost >= 0.0).ok_or_else(malformed)?));
        }
    }
    if boosts.len() > MAX_BOOSTS {
        return Err(Error::IllegalArgument(format!("[{name}] takes at most {MAX_BOOSTS} boosts")));
    }
    Ok(boosts)
}

fn tracking(name: &str, value: &Value) -> Result<Tracking, Error> {
    Ok(match flag(name, value) {
        Ok(true) => Tracking::Exact,
        Ok(false) => Tracking::Off,
        Err(_) if number(value) == Some(-1.0) => Tracking::Off,
        Err(_) if number(value) == Some(i32::MAX.into()) => Tracking::Exact,
        Err(_) => Tracking::UpTo(count(name, value)?),
    })
}

/// `-1` and `0` set no limit.
fn time(name: &str, value: &Value) -> Result<Option<Duration>, Error> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let time = model::units::parse_time(name, &text).map_err(|failure| Error::IllegalArgument(failure.reason))?;
    Ok(time.filter(|time| !time.is_zero()))
}

/// A size such as `5mb`, or a number of bytes.
fn bytes(name: &str, value: &Value) -> Result<u64, Error> {
    let text = options::text(value).unwrap_or_else(|| value.to_string());
    let size = options::count(value).map_or_else(|| model::units::parse_bytes(name, &text), Ok);
    match size.map_err(|failure| Error::IllegalArgument(failure.reason))? {
        0 => Err(Error::IllegalArgument(format!("[{name}] must be more than 0 bytes"))),
        size => Ok(size),
    }
}

fn scalars(name: &str, value: &Value) -> Result<Vec<Value>, Error> {
    let values = value.as_array().filter(|values| values.iter().all(|value| !value.is_array() && !value.is_object()));
    values.cloned().ok_or_else(|| Error::Parsing(format!("[{name}] must be an array of sort values")))
}

fn names(name: &str, value: &Value) -> Result<Vec<String>, Error> {
    let names: Option<_> = one_or_many(value).iter().map(|name| name.as_str().map(str::to_owned)).collect();
    names.ok_or_else(|| Error::Parsing(format!("[{name}] must be a field name or an array of them")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_option_that_would_change_the_answer_is_refused_by_name() {
        for (name, idle, active) in [
            ("ext", json!({}), json!({"plugin": {}})),
            ("script_fields", json!({}), json!({"n": {"script": "1"}})),
            ("size", json!("3"), json!(1.5)),
            ("from", json!(0), json!(1u64 << 31)),
        ] {
            assert!(Request::parse(&json!({name: idle})).is_ok(), "{name}");
            let error = Request::parse(&json!({name: active})).unwrap_err();
            assert!(error.to_string().contains(&format!("[{name}]")), "{error}");
        }
    }

    #[test]
    fn stored_fields_turn_the_source_off_unless_it_is_asked_for() {
        let shown = |body| Request::parse(&body).unwrap().fields().ok().map(|it| (it.id, it.source.is_enabled()));
        assert_eq!(shown(json!({"stored_fields": ["*"]})), Some((true, false)));
        assert_eq!(shown(json!({"stored_fields": ["*"], "_source": true})), Some((true, true)));
        assert_eq!(shown(json!({"stored_fields": "_none_"})), Some((false, false)));
        assert_eq!(shown(json!({"stored_fields": "_none_", "_source": true})), None);
    }
}
