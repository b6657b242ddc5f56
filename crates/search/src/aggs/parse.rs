//! Reads the tree of a request's aggregations, and checks that each may stand where it does.

use serde_json::Value;

use super::kinds::{Kind, Layout};
use super::pipeline::{self, Draft};
use super::{Aggregation, Aggregations, Result};
use crate::Error;

const MAX_DEPTH: usize = 32;
const MAX_AGGREGATIONS: usize = 1024;

pub(super) fn request(json: &Value) -> Result<Aggregations> {
    let aggregations = Parser::default().level(json)?;
    pipeline::check_parent(&aggregations, None).map(|()| aggregations)
}

#[derive(Default)]
struct Parser<'a> {
    /// The types of the aggregations above those that are being read.
    ancestors: Vec<&'a str>,
    total: usize,
}

/// The members of one aggregation's object.
pub(super) struct Written<'a> {
    pub(super) name: &'a str,
    pub(super) kind: &'a str,
    pub(super) options: &'a Value,
    pub(super) meta: Option<String>,
    children: Option<&'a Value>,
}

impl<'a> Parser<'a> {
    fn level(&mut self, json: &'a Value) -> Result<Aggregations> {
        let named = json.as_object().ok_or_else(|| Error::Parsing("[aggs] must be an object".into()))?;
        self.total += named.len();
        if self.ancestors.len() >= MAX_DEPTH && !named.is_empty() {
            return Err(Error::IllegalArgument(format!("aggregations may be nested at most [{MAX_DEPTH}] deep")));
        }
        if self.total > MAX_AGGREGATIONS {
            return Err(Error::IllegalArgument(format!(
                "a request may hold at most [{MAX_AGGREGATIONS}] aggregations"
            )));
        }
        let (mut collected, mut drafts) = (Vec::new(), Vec::new());
        for (name, json) in named {
            let written = Written::read(name, json)?;
            self.ancestors.push(written.kind);
            let children = written.children.map(|json| self.level(json)).transpose()?.unwrap_or_default();
            self.ancestors.pop();
            match Draft::parse(&written)? {
                Some(draft) => written.childless(&children).map(|()| drafts.push(draft))?,
                None => collected.push(self.aggregation(written, children)?),
            }
        }
        pipeline::link(collected, drafts)
    }

    fn aggregation(&self, written: Written, children: Aggregations) -> Result<Aggregation> {
        let kind = Kind::parse(written.name, written.kind, written.options, &children)?;
        if !kind.fits_below(&self.ancestors) {
            return Err(written.refusal(&match self.ancestors[..] {
                [] => "cannot be at the top level".to_owned(),
                _ => format!("cannot be below [{}]", self.ancestors.join("] and [")),
            }));
        }
        let layout = kind.definition().layout();
        if layout == Layout::Metric {
            written.childless(&children)?;
        }
        pipeline::check_parent(&children, Some(layout))?;
        Ok(Aggregation { name: written.name.to_owned(), meta: written.meta, kind, children })
    }
}

impl<'a> Written<'a> {
    fn read(name: &'a str, json: &'a Value) -> Result<Self> {
        let malformed = |problem: &str| Error::Parsing(format!("aggregation [{name}] {problem}"));
        if name.is_empty() || name.contains(['[', ']', '>']) {
            return Err(malformed("needs a name that is not empty and holds no '[', ']' or '>'"));
        }
        let (mut meta, mut children, mut definition) = (None, None, None);
        for (key, value) in json.as_object().ok_or_else(|| malformed("must be an object"))? {
            match (key.as_str(), definition) {
                ("meta", _) if value.is_object() => meta = Some(value.to_string()),
                ("meta", _) => return Err(malformed("has a [meta] that is not an object")),
                ("aggs" | "aggregations", _) if children.is_some() => {
                    return Err(malformed("has both [aggs] and [aggregations]"));
                }
                ("aggs" | "aggregations", _) => children = Some(value),
                (second, Some((first, _))) => {
                    return Err(malformed(&format!("has two types: [{first}] and [{second}]")));
                }
                (kind, None) => definition = Some((kind, value)),
            }
        }
        let (kind, options) = definition.ok_or_else(|| malformed("has no type"))?;
        Ok(Self { name, kind, options, meta, children })
    }

    fn childless(&self, children: &Aggregations) -> Result<()> {
        let childless = children.collected.is_empty() && children.pipelines.is_empty();
        if childless { Ok(()) } else { Err(self.refusal("cannot have sub-aggregations")) }
    }

    fn refusal(&self, problem: &str) -> Error {
        Error::Parsing(format!("[{}] aggregation [{}] {problem}", self.kind, self.name))
    }
}
