//! Queries on a field of a range type: its documents with a range that meets, holds or lies within the query's.

use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::RangeInclusive;

use jiff::tz::TimeZone;
use mapping::{DateFormat, Field, FieldKind, ip};
use serde::{Deserialize, Serialize};

use super::binder::{Binder, unfit};
use super::range::{self, Bounds};
use super::run::{ColumnValues, Node, Pairs};
use crate::Error;

/// How a document's range must stand to the query's.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) enum Relation {
    #[default]
    Intersects,
    Within,
    Contains,
}

impl Relation {
    /// `format` and `zone` are for dates.
    pub(super) fn to(
        self,
        bounds: Bounds,
        field: &Field,
        (format, zone): (Option<&DateFormat>, &TimeZone),
        binder: &Binder,
    ) -> Result<Node, Error> {
        let ends = field.ends().expect("it is a range field");
        let widen = |codes: RangeInclusive<u64>| u128::from(*codes.start())..=u128::from(*codes.end());
        let wanted = match &ends[0].kind {
            FieldKind::Number(number) => number.between(bounds.0, bounds.1).map(widen),
            kind @ FieldKind::Date(own) => {
                range::dates(kind, bounds, format.unwrap_or(own), zone, binder.shard.now_ms).map(widen)
            }
            _ => addresses(bounds),
        };
        let Some((low, high)) =
            Some(wanted.map_err(unfit(field))?).filter(|it| !it.is_empty()).map(|it| it.into_inner())
        else {
            return Ok(Node::Nothing);
        };
        // Where the first and the last value of a range may lie.
        let places = match self {
            Self::Intersects => [0..=high, low..=u128::MAX],
            Self::Within => [low..=high, low..=high],
            Self::Contains => [0..=low, high..=u128::MAX],
        };
        let mut nodes = Vec::from_iter(ends.iter().zip(&places).map(|(end, place)| with_value(end, place)));
        nodes.push(Node::leaf(Pairs { field: field.id, places }));
        Ok(Node::all_of(nodes))
    }
}

fn addresses((lower, upper): Bounds) -> Result<RangeInclusive<u128>, mapping::Error> {
    let read = |text| ip::parse(text).map(u128::from_be_bytes);
    let first = match lower {
        Included(text) => Some(read(text)?),
        Excluded(text) => read(text)?.checked_add(1),
        Unbounded => Some(0),
    };
    let last = match upper {
        Included(text) => Some(read(text)?),
        Excluded(text) => read(text)?.checked_sub(1),
        Unbounded => Some(u128::MAX),
    };
    Ok(first.zip(last).map_or(RangeInclusive::new(1, 0), |(first, last)| first..=last))
}

fn with_value(field: &Field, place: &RangeInclusive<u128>) -> Node {
    let ends = [*place.start(), *place.end()];
    if field.kind == FieldKind::Ip {
        return ColumnValues::terms(field.id, vec![ends.map(|end| Included(end.to_be_bytes().into())).into()]);
    }
    let [first, last] = ends.map(|end| end.min(u64::MAX.into()) as u64);
    ColumnValues::codes(field.id, vec![first..=last])
}
