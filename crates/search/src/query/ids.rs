//! `ids`: the documents with any of these ids.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::binder::Binder;
use super::options::Options;
use super::run::Node;
use super::terms;
use crate::Error;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ids {
    values: Vec<String>,
}

impl Ids {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let values = match options.take("values") {
            None => &[],
            Some(Value::Array(values)) => values.as_slice(),
            Some(value) => std::slice::from_ref(value),
        };
        Ok(Self { values: values.iter().map(|value| options.as_text("values", value)).collect::<Result<_, _>>()? })
    }

    pub(super) fn bind(&self, binder: &mut Binder) -> Result<Node, Error> {
        terms::any_value(binder, "_id", &self.values)
    }
}
