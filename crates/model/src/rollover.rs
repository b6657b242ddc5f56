//! When an alias or a data stream moves on to a new write index, and the one change to the catalog that moves it.

use std::time::Duration;

use serde_json::{Map, Value};

use crate::{Alias, Catalog, Failure, IndexId, Kind, units};

/// How much the primaries of an index hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub docs: u64,
    pub bytes: u64,
    /// In the shard with the most.
    pub shard_docs: u64,
    pub shard_bytes: u64,
}

/// They are met when every `min_` holds, and one `max_` if there is any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Conditions(Vec<Condition>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Condition {
    /// As replies name it: `[max_age: 7d]`.
    label: String,
    is_max: bool,
    quantity: Quantity,
    limit: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Quantity {
    Age,
    Docs,
    Bytes,
    ShardDocs,
    ShardBytes,
}

impl Condition {
    fn parse(name: &str, text: &str) -> Result<Self, Failure> {
        let unknown = || Kind::Parsing.because(format_args!("unknown rollover condition [{name}]"));
        let (bound, quantity) =
            name.split_once('_').filter(|(bound, _)| ["min", "max"].contains(bound)).ok_or_else(unknown)?;
        let bad = |expected| Kind::IllegalArgument.because(format_args!("[{name}] must be {expected}, not [{text}]"));
        let count = || text.parse::<u64>().map_err(|_| bad("a whole number"));
        let age = || units::parse_time(name, text)?.ok_or_else(|| bad("a time of zero or more"));
        let (quantity, limit) = match quantity {
            "age" => (Quantity::Age, age()?.as_millis() as u64),
            "docs" => (Quantity::Docs, count()?),
            "size" => (Quantity::Bytes, units::parse_bytes(name, text)?),
            "primary_shard_docs" => (Quantity::ShardDocs, count()?),
            "primary_shard_size" => (Quantity::ShardBytes, units::parse_bytes(name, text)?),
            _ => return Err(unknown()),
        };
        Ok(Self { label: format!("[{name}: {}]", text.to_lowercase()), is_max: bound == "max", quantity, limit })
    }

    fn holds(&self, age_ms: u64, size: Size) -> bool {
        self.limit
            <= match self.quantity {
                Quantity::Age => age_ms,
                Quantity::Docs => size.docs,
                Quantity::Bytes => size.bytes,
                Quantity::ShardDocs => size.shard_docs,
                Quantity::ShardBytes => size.shard_bytes,
            }
    }
}

impl Conditions {
    /// Reads the `conditions` of a request.
    pub fn parse(given: &Map<String, Value>) -> Result<Self, Failure> {
        let parse = |(name, value): (&String, &Value)| match value {
            Value::String(text) => Condition::parse(name, text),
            other => Condition::parse(name, &other.to_string()),
        };
        let conditions: Vec<_> =
            given.iter().filter(|(_, value)| !value.is_null()).map(parse).collect::<Result<_, _>>()?;
        if !conditions.is_empty() && !conditions.iter().any(|condition| condition.is_max) {
            return Err(Kind::Validation.because("a rollover with min_* conditions needs a max_* condition too"));
        }
        Ok(Self(conditions))
    }

    /// Reads `name=value,...`, in which `max_age=auto` is an age that suits a stream's `retention`.
    pub fn parse_list(list: &str, retention: Option<Duration>) -> Result<Self, Failure> {
        let auto = match retention.map(|period| period.as_secs().div_ceil(86_400)) {
            Some(..=1) => "1h",
            Some(..=14) => "1d",
            Some(..=90) => "7d",
            _ => "30d",
        };
        let pairs = list.split(',').map(|pair| match pair.trim().split_once('=').unwrap_or((pair, "")) {
            ("max_age", "auto") => ("max_age".to_owned(), auto.into()),
            (name, text) => (name.to_owned(), text.into()),
        });
        Self::parse(&pairs.collect())
    }

    /// With what a policy implies: an empty index stays unless a least number of documents is given, and no shard
    /// grows past 200 million.
    pub fn for_policy(mut self) -> Result<Self, Failure> {
        let counts = |it: &Condition| !it.is_max && matches!(it.quantity, Quantity::Docs | Quantity::ShardDocs);
        if !self.0.iter().any(counts) {
            self.0.push(Condition::parse("min_docs", "1")?);
        }
        self.0.push(Condition::parse("max_primary_shard_docs", "200000000")?);
        Ok(self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn need_size(&self) -> bool {
        self.0.iter().any(|condition| condition.quantity != Quantity::Age)
    }

    /// Each condition, and whether it holds.
    pub fn verdicts(&self, age_ms: u64, size: Size) -> impl Iterator<Item = (&str, bool)> {
        self.0.iter().map(move |condition| (condition.label.as_str(), condition.holds(age_ms, size)))
    }

    pub fn are_met(&self, age_ms: u64, size: Size) -> bool {
        let verdicts = |is_max| self.0.iter().filter(move |it| it.is_max == is_max).map(|it| it.holds(age_ms, size));
        verdicts(false).all(|holds| holds) && (self.is_empty() || verdicts(true).any(|holds| holds))
    }
}

impl Catalog {
    /// The write index of the alias or data stream `target`, which a rollover would leave behind.
    pub fn rolling_index(&self, target: &str) -> Result<&str, Failure> {
        let fault = match (self.streams.get(target), self.aliases.get(target)) {
            (Some(stream), _) => return Ok(stream.write_index()),
            (_, Some(aliased)) => match aliased.write_index(target)? {
                (index, _) if self.indices.contains_key(index) => return Ok(index),
                _ => "is an alias of data streams: name the stream",
            },
            _ if self.indices.contains_key(target) => "is an index: name an alias or a data stream",
            _ => "does not exist",
        };
        Err(Kind::IllegalArgument.because(format_args!("rollover target [{target}] {fault}")))
    }

    /// Makes `new`, which has just got its name, the write index of `target`, if that is still `old`. So of any
    /// number of rollovers that have judged one index, only the first happens.
    pub fn roll_over(&mut self, target: &str, old: IndexId, new: &str, now_ms: u64) -> Result<(), Failure> {
        let old_name = self.rolling_index(target)?.to_owned();
        if self.indices.get(&old_name) != Some(&old) {
            return Err(Kind::AlreadyExists.because(format_args!("[{target}] has rolled over meanwhile")));
        }
        self.rolled_over.insert(old, now_ms);
        if let Some(stream) = self.streams.get_mut(target) {
            stream.indices.push(new.to_owned());
            stream.generation = counter(new).map_or(stream.generation + 1, |(_, number)| number);
            stream.rollover_on_write = false;
            return Ok(());
        }
        let alias = self.aliases[target].0[&old_name].clone();
        self.set_alias(target, new, alias.clone())?;
        match alias.is_write_index {
            Some(_) => self.set_alias(target, &old_name, Alias { is_write_index: Some(false), ..alias })?,
            None => self.remove_alias(target, &old_name),
        }
        Ok(())
    }
}

/// The name up to its last dash, and the number after that.
fn counter(name: &str) -> Option<(&str, u64)> {
    let (stem, digits) = name.rsplit_once('-').filter(|(_, digits)| digits.bytes().all(|it| it.is_ascii_digit()))?;
    Some((stem, digits.parse().ok()?))
}

/// The name with its counter raised by one. It may be date math, with the counter last.
pub fn next_name(name: &str) -> Result<String, Failure> {
    let (bare, close) = name.strip_suffix('>').map_or((name, ""), |bare| (bare, ">"));
    let next = counter(bare).and_then(|(stem, number)| Some(format!("{stem}-{:06}{close}", number.checked_add(1)?)));
    next.ok_or_else(|| {
        Kind::IllegalArgument.because(format_args!(
            "index name [{name}] does not end in a dash and a number, so its rollover needs a new name"
        ))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Stream;

    fn conditions(given: Value) -> Result<Conditions, Failure> {
        Conditions::parse(given.as_object().unwrap())
    }

    #[test]
    fn one_maximum_and_every_minimum_must_be_reached() {
        let size = Size { docs: 10, bytes: 2048, shard_docs: 6, shard_bytes: 1024 };
        for (quantity, reached, beyond) in [
            ("age", "5s", "5001ms"),
            ("docs", "10", "11"),
            ("size", "2kb", "2049b"),
            ("primary_shard_docs", "6", "7"),
            ("primary_shard_size", "1KB", "1025b"),
        ] {
            let (max, min) = (format!("max_{quantity}"), format!("min_{quantity}"));
            let is_met = |given| conditions(given).unwrap().are_met(5000, size);
            assert!(is_met(json!({&max: reached})) && !is_met(json!({&max: beyond})), "{max}");
            assert!(is_met(json!({&min: reached, "max_docs": 1})), "{min}");
            assert!(!is_met(json!({&min: beyond, "max_docs": 1})), "{min}");
        }
        assert!(conditions(json!({"max_docs": 99, "max_age": "1s"})).unwrap().are_met(5000, size));
        for bad in [json!({"min_docs": 1}), json!({"max_docs": -1}), json!({"max_age": "-1"}), json!({"docs": 1})] {
            assert!(conditions(bad.clone()).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_policy_leaves_an_empty_index_unless_it_says_otherwise() {
        let rolls_empty = |given| conditions(given).unwrap().for_policy().unwrap().are_met(2000, Size::default());
        assert!(!rolls_empty(json!({"max_age": "1s"})));
        assert!(rolls_empty(json!({"max_age": "1s", "min_docs": 0})));
    }

    #[test]
    fn a_counter_rises_to_six_digits_or_more() {
        for (name, next) in
            [("a-1", "a-000002"), ("a-1-999999", "a-1-1000000"), ("<a-{now/d}-9>", "<a-{now/d}-000010>")]
        {
            assert_eq!(next_name(name).as_deref(), Ok(next));
        }
        for name in ["a", "a-", "a-1b", "a-+1", "a-18446744073709551615"] {
            assert!(next_name(name).is_err(), "{name}");
        }
    }

    #[test]
    fn of_two_rollovers_of_one_index_only_the_first_happens() {
        let mut catalog = Catalog::default();
        (1..)
            .zip(["a-1", "a-2", "a-3", "s-1", "s-2", "s-3"])
            .for_each(|(id, it)| catalog.add(it, IndexId(id)).unwrap());
        catalog.set_alias("a", "a-1", Alias::default()).unwrap();
        catalog.add_stream("s", Stream::new("s-1".into(), 1)).unwrap();
        for (target, old) in [("a", IndexId(1)), ("s", IndexId(4))] {
            assert_eq!(catalog.roll_over(target, old, &format!("{target}-2"), 7), Ok(()));
            assert!(catalog.roll_over(target, old, &format!("{target}-3"), 8).is_err());
            assert_eq!(
                (catalog.rolling_index(target).unwrap(), catalog.rolled_over[&old]),
                (&*format!("{target}-2"), 7)
            );
        }
    }
}
