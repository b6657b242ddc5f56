//! `distance_feature`: the documents with a date or a point, scored by how near it is to an origin.

use std::sync::Arc;

use mapping::FieldKind;
use serde::{Deserialize, Serialize};

use super::decay::Decay;
use crate::Error;
use crate::options::Options;
use crate::query::binder::{Binder, Target};
use crate::query::exists;
use crate::query::expr::{Expr, Scorer};
use crate::query::run::{Adjustment, Function};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::query) struct DistanceFeature(Decay);

impl DistanceFeature {
    pub(in crate::query) fn parse(options: &mut Options) -> Result<Self, Error> {
        Decay::parse_pivoted(options).map(Self)
    }

    pub(in crate::query) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let Self(decay) = self;
        match binder.target(&decay.field)? {
            Target::Unmapped => return Ok(Expr::Nothing),
            Target::Field(field) if field.kind.is_date() || matches!(field.kind, FieldKind::GeoPoint(_)) => {}
            _ => return Err(Error::QueryShard(format!("{decay} needs a field of dates or points"))),
        }
        let function = Function { factor: Some(Arc::new(decay.bind(&binder.shard)?)), weight: 1.0 };
        let scorer = Scorer { filter: Expr::Everything, function, description: decay.to_string() };
        Ok(Expr::Adjusted(exists::in_fields(binder, &decay.field)?.into(), vec![scorer], Adjustment::default()))
    }
}
