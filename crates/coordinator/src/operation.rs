//! One change to one document, and the rules for which of its parts go together.

use std::sync::Arc;

use bytes::Bytes;
use cluster::Condition;
use model::Kind;
use serde::Deserialize;

use crate::Result;
use crate::update::Update;

/// The longest id or routing value.
const MAX_KEY_BYTES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Index,
    Create,
    Delete,
    Update,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Index => "index",
            Self::Create => "create",
            Self::Delete => "delete",
            Self::Update => "update",
        }
    }
}

#[derive(Debug)]
pub struct Operation {
    pub action: Action,
    pub index: Arc<str>,
    /// `None` asks for a new id.
    pub id: Option<String>,
    pub routing: Option<String>,
    /// `None` for a delete. For an update, the part to merge.
    pub source: Option<Bytes>,
    pub condition: Condition,
    pub update: Option<Box<Update>>,
    /// Whether `index` must be an alias.
    pub require_alias: bool,
    pub require_data_stream: bool,
    /// It takes the place of the index's default pipeline. `_none` leaves that place empty.
    pub pipeline: Option<Arc<str>>,
    /// The paths of fields, each with the name of the dynamic template that is to map it if it is new.
    pub dynamic_templates: Box<[(String, String)]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VersionType {
    Internal,
    #[serde(alias = "external_gt")]
    External,
    ExternalGte,
}

/// What a request demands of the document that it replaces.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Versioning {
    pub version: Option<u64>,
    pub version_type: Option<VersionType>,
    pub if_seq_no: Option<u64>,
    pub if_primary_term: Option<u64>,
}

impl Operation {
    /// An operation whose parts fit together. An empty routing value counts as none.
    pub fn new(
        action: Action,
        index: Arc<str>,
        id: Option<String>,
        routing: Option<String>,
        source: Option<Bytes>,
        versioning: Versioning,
    ) -> Result<Self> {
        for (name, key) in [("id", &id), ("routing", &routing)] {
            if let Some(length) = key.as_ref().map(String::len).filter(|&length| length > MAX_KEY_BYTES) {
                let reason = format!("the {name} is too long: {length} bytes, and the limit is {MAX_KEY_BYTES}");
                return Err(Kind::Validation.because(reason));
            }
        }
        let condition = versioning.condition(action, id.is_some()).map_err(|why| Kind::Validation.because(why))?;
        let routing = routing.filter(|routing| !routing.is_empty());
        Ok(Self {
            action,
            index,
            id,
            routing,
            source,
            condition,
            update: None,
            require_alias: false,
            require_data_stream: false,
            pipeline: None,
            dynamic_templates: Box::default(),
        })
    }
}

impl Versioning {
    fn condition(self, action: Action, has_id: bool) -> std::result::Result<Condition, &'static str> {
        match (action, has_id, self.demand()?) {
            (Action::Delete, false, _) => Err("a delete needs an id"),
            (Action::Update, false, _) => Err("an update needs an id"),
            (Action::Update, _, Some(Condition::External { .. })) => {
                Err("an update takes no [version]: use [if_seq_no]")
            }
            (_, false, None) => Ok(Condition::GeneratedId),
            (_, false, Some(_)) => Err("[version] and [if_seq_no] need an id"),
            (Action::Create, true, None) => Ok(Condition::Absent),
            (Action::Create, true, Some(_)) => Err("a create takes no [version] or [if_seq_no]: use index instead"),
            (Action::Index | Action::Delete | Action::Update, true, demand) => Ok(demand.unwrap_or(Condition::None)),
        }
    }

    fn demand(self) -> std::result::Result<Option<Condition>, &'static str> {
        let external = self.version_type.filter(|&kind| kind != VersionType::Internal);
        match (self.version, external, self.if_seq_no, self.if_primary_term) {
            (None, None, None, None) => Ok(None),
            (None, None, Some(_), Some(0)) => Err("[if_primary_term] must be at least 1"),
            (None, None, Some(seq_no), Some(term)) => Ok(Some(Condition::SeqNo { seq_no, term })),
            (None, None, _, _) => Err("[if_seq_no] and [if_primary_term] go together"),
            (None, Some(_), _, _) => Err("an external [version_type] needs a [version]"),
            (Some(_), None, _, _) => {
                Err("[version] needs an external [version_type]; otherwise use [if_seq_no] and [if_primary_term]")
            }
            (Some(version), Some(_), _, _) if i64::try_from(version).is_err() => Err("[version] must be below 2^63"),
            (Some(version), Some(kind), None, None) => {
                Ok(Some(Condition::External { version, or_equal: kind == VersionType::ExternalGte }))
            }
            (Some(_), Some(_), _, _) => Err("[version] cannot be combined with [if_seq_no] or [if_primary_term]"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn condition(action: Action, has_id: bool, versioning: Value) -> Option<Condition> {
        serde_json::from_value::<Versioning>(versioning).unwrap().condition(action, has_id).ok()
    }

    #[test]
    fn only_a_complete_demand_on_a_named_document_is_a_condition() {
        let external = json!({"version": 3, "version_type": "external_gte"});
        assert!(matches!(condition(Action::Create, false, json!({})), Some(Condition::GeneratedId)));
        assert!(matches!(condition(Action::Create, true, json!({})), Some(Condition::Absent)));
        assert!(matches!(
            condition(Action::Delete, true, external.clone()),
            Some(Condition::External { version: 3, or_equal: true })
        ));
        assert!(condition(Action::Create, true, external.clone()).is_none());
        assert!(condition(Action::Index, false, external).is_none());
        assert!(condition(Action::Delete, false, json!({})).is_none());
        for incomplete in [
            json!({"version": 3}),
            json!({"version_type": "external"}),
            json!({"if_seq_no": 0}),
            json!({"if_primary_term": 1}),
            json!({"version": u64::MAX, "version_type": "external"}),
            json!({"version": 3, "version_type": "external", "if_seq_no": 0, "if_primary_term": 1}),
        ] {
            assert!(condition(Action::Index, true, incomplete.clone()).is_none(), "{incomplete}");
        }
    }
}
