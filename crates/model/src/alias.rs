//! Other names for indices, and which index a name means to a request about one document.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Catalog, Failure, IndexRecord, Kind, State, Unknown};

/// What an alias means for one of its indices. It is stored as the API shows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Alias {
    /// A query. Searches through the alias see only what it matches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index_routing: Option<String>,
    /// Routing values with commas between them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search_routing: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_write_index: Option<bool>,
    /// Whether patterns pass over the alias.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_hidden: Option<bool>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// Aliases by name: those of one index.
pub type Aliases = BTreeMap<String, Alias>;

/// The indices of one alias, or else its data streams, by name. There is at least one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Aliased(pub BTreeMap<String, Alias>);

impl Aliased {
    /// The index that is marked for writes, or else the only one, unless that is marked against them.
    pub fn write_index(&self, name: &str) -> Result<(&String, &Alias), Failure> {
        self.0.iter().find(|(_, alias)| alias.is_write_index.unwrap_or(self.0.len() == 1)).ok_or_else(|| {
            Kind::IllegalArgument.because(format_args!(
                "no write index is defined for alias [{name}]: set [is_write_index] for one of its indices"
            ))
        })
    }

    pub fn is_hidden(&self) -> bool {
        self.0.values().any(|alias| alias.is_hidden == Some(true))
    }

    /// Checks what the indices of the alias `name` must agree on.
    pub(crate) fn check(&self, name: &str, catalog: &Catalog) -> Result<(), Failure> {
        let having = |flag: fn(&Alias) -> Option<bool>| -> Vec<_> {
            self.0.iter().filter(|(_, alias)| flag(alias) == Some(true)).map(|(index, _)| index.as_str()).collect()
        };
        let (written, hidden) = (having(|alias| alias.is_write_index), having(|alias| alias.is_hidden));
        let streams = self.0.keys().filter(|member| catalog.streams.contains_key(*member)).count();
        let is_routed = |alias: &Alias| alias.index_routing.is_some() || alias.search_routing.is_some();
        let fault = if (1..self.0.len()).contains(&streams) {
            "would have both indices and data streams".to_owned()
        } else if streams > 0 && self.0.values().any(is_routed) {
            "has data streams, and so cannot have routing".to_owned()
        } else if written.len() > 1 {
            format!("has more than one write index [{}]", written.join(","))
        } else if (1..self.0.len()).contains(&hidden.len()) {
            format!("has [is_hidden] set for [{}], and so needs it for all of its indices", hidden.join(","))
        } else {
            return Ok(());
        };
        Err(Kind::IllegalArgument.because(format_args!("alias [{name}] {fault}")))
    }
}

/// The one index that a name stands for.
#[derive(Clone, Debug)]
pub struct Named {
    pub index: Arc<IndexRecord>,
    /// Whether the name is that of an alias.
    pub is_alias: bool,
    /// The data stream that the name led through.
    pub stream: Option<String>,
    index_routing: Option<String>,
}

impl Named {
    /// The routing of a document: that of the alias, which the request may only repeat, or else the request's.
    pub fn routing<'a>(&'a self, given: Option<&'a str>) -> Result<Option<&'a str>, Failure> {
        match (self.index_routing.as_deref(), given) {
            (Some(own), Some(given)) if own != given => Err(Kind::IllegalArgument.because(format_args!(
                "the alias has the index routing [{own}], and the request has the routing [{given}]"
            ))),
            (own, given) => Ok(own.or(given)),
        }
    }
}

impl State {
    /// Where a write to `name` goes. `None` if nothing has that name.
    pub fn write_index(&self, name: &str) -> Result<Option<Named>, Failure> {
        self.named(name, |aliased| aliased.write_index(name))
    }

    /// Where a document of `name` is read by its id. `None` if nothing has that name.
    pub fn single_index(&self, name: &str) -> Result<Option<Named>, Failure> {
        let refuse =
            |what: &str| Kind::IllegalArgument.because(format_args!("{what}, and this request needs one index"));
        let named = self.named(name, |Aliased(indices)| {
            let only = indices.first_key_value().filter(|_| indices.len() == 1);
            only.ok_or_else(|| refuse(&format!("alias [{name}] has several indices")))
        })?;
        match named.as_ref().and_then(|named| named.stream.as_ref()) {
            Some(stream) => Err(refuse(&format!("[{stream}] is a data stream"))),
            None => Ok(named),
        }
    }

    fn named<'a>(
        &'a self,
        name: &str,
        choose: impl FnOnce(&'a Aliased) -> Result<(&'a String, &'a Alias), Failure>,
    ) -> Result<Option<Named>, Failure> {
        let (member, alias) = self.catalog.aliases.get(name).map(choose).transpose()?.unzip();
        let member = member.map_or(name, String::as_str);
        let stream = self.catalog.streams.get(member);
        let index = stream.map_or(member, |stream| stream.write_index());
        match self.index_named(index) {
            Some(index) => Ok(Some(Named {
                index: Arc::clone(index),
                is_alias: alias.is_some(),
                stream: stream.map(|_| member.to_owned()),
                index_routing: alias.and_then(|alias| alias.index_routing.clone()),
            })),
            None if index == name => Ok(None),
            None => Err(Failure::no_such_index(index)),
        }
    }
}
