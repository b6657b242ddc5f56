//! `field_value_factor`: a function of the least value in a field.

use std::fmt::{self, Display};

use engine::SegmentView;
use mapping::{FieldId, FieldKind};
use serde::{Deserialize, Serialize};
use tantivy::DocId;

use super::{check_numeric, number};
use crate::options::Options;
use crate::query::run::Factor;
use crate::{Error, Shard};

type Modifier = fn(f64) -> f64;

const MODIFIERS: [(&str, Modifier); 10] = [
    ("none", |value| value),
    ("log", f64::log10),
    ("log1p", |value| (value + 1.0).log10()),
    ("log2p", |value| (value + 2.0).log10()),
    ("ln", f64::ln),
    ("ln1p", f64::ln_1p),
    ("ln2p", |value| (value + 1.0).ln_1p()),
    ("square", |value| value * value),
    ("sqrt", f64::sqrt),
    ("reciprocal", f64::recip),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FieldValue {
    field: String,
    factor: f32,
    /// Its place in [`MODIFIERS`].
    modifier: usize,
    missing: Option<f64>,
}

impl FieldValue {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let places: Vec<_> = MODIFIERS.iter().map(|(name, _)| *name).zip(0..).collect();
        Ok(Self {
            field: options.required_text("field")?,
            factor: options.number("factor")?.unwrap_or(1.0) as f32,
            modifier: options.choice("modifier", &places)?.unwrap_or(0),
            missing: options.number("missing")?,
        })
    }

    pub(super) fn bind(&self, shard: &Shard) -> Result<impl Factor + use<>, Error> {
        let field = shard.mapping.field(&self.field);
        field.map(check_numeric).transpose()?;
        if field.is_none() && self.missing.is_none() {
            return Err(Error::QueryShard(format!("{self} needs [missing], since the field is not mapped")));
        }
        Ok(Bound(self.clone(), field.map(|field| (field.id, field.kind.clone()))))
    }
}

impl Display for FieldValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "field_value_factor {}([{}] * {:?})", MODIFIERS[self.modifier].0, self.field, self.factor)
    }
}

struct Bound(FieldValue, Option<(FieldId, FieldKind)>);

impl Factor for Bound {
    fn fill(&self, segment: &SegmentView, docs: &[DocId], values: &mut [f64]) -> Result<(), String> {
        let (function, modify) = (&self.0, MODIFIERS[self.0.modifier].1);
        let mut codes = vec![None; docs.len()];
        let field = self.1.as_ref();
        field.and_then(|(id, _)| segment.column(*id)).inspect(|column| column.first_vals(docs, &mut codes));
        for (value, code) in values.iter_mut().zip(codes) {
            let own = code.zip(field).map(|(code, (_, kind))| number(kind, code)).or(function.missing);
            let own = own.ok_or_else(|| format!("{function} met a document without a value: give it [missing]"))?;
            *value = modify(own * f64::from(function.factor));
            if value.is_nan() || *value < 0.0 {
                return Err(format!("{function} gives [{value}] for the value [{own}], and no score may be below 0"));
            }
        }
        Ok(())
    }
}
