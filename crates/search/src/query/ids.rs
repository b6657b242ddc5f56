//! `ids`: the documents with any of these ids.

use serde::{Deserialize, Serialize};

use super::binder::{Binder, Target};
use super::expr::Expr;
use super::terms;
use crate::Error;
use crate::options::{Options, one_or_many};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ids {
    pub(super) values: Vec<String>,
}

impl Ids {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let values = options.take("values").map_or(&[][..], one_or_many);
        Ok(Self { values: values.iter().map(|value| options.as_text("values", value)).collect::<Result<_, _>>()? })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        terms::any_value(binder, Target::Id, &self.values)
    }
}
