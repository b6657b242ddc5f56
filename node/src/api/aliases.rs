//! `_alias` and `_aliases`.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use coordinator::{AliasAction, AliasNames};
use model::{Alias, Failure, Kind};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Admin, Done, List, Names, acknowledged};
use crate::Node;
use crate::http::{Body, Error, Indices, Json, Params, Path};

/// The body of an action, or an alias of an index that is being created.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Definition {
    #[serde(alias = "indices")]
    index: Option<List>,
    #[serde(alias = "aliases")]
    alias: Option<Several>,
    must_exist: Option<bool>,
    filter: Option<Map<String, Value>>,
    routing: Option<Routing>,
    #[serde(alias = "indexRouting")]
    index_routing: Option<Routing>,
    #[serde(alias = "searchRouting")]
    search_routing: Option<Routing>,
    is_write_index: Option<bool>,
    is_hidden: Option<bool>,
}

/// Unlike a [`List`], it is not split at commas.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or an array of strings")]
enum Several {
    One(String),
    Many(Vec<String>),
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a routing value must be a string or a whole number")]
enum Routing {
    Text(String),
    Number(i64),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Add(Definition),
    Remove(Definition),
    RemoveIndex(Definition),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Actions {
    actions: Vec<Action>,
}

#[derive(Deserialize)]
pub(super) struct Address {
    index: Option<String>,
    names: Option<String>,
}

impl Definition {
    /// What is left once an action has taken the names.
    pub(super) fn meaning(self) -> Result<Alias, Failure> {
        if self.index.is_some() || self.alias.is_some() || self.must_exist.is_some() {
            return Err(Kind::Parsing.because("[index], [alias] or [must_exist] is given where it has no meaning"));
        }
        let routing = |own: Option<Routing>| match own.or_else(|| self.routing.clone())? {
            Routing::Text(text) => Some(text).filter(|text| !text.is_empty()),
            Routing::Number(number) => Some(number.to_string()),
        };
        Ok(Alias {
            filter: self.filter.filter(|filter| !filter.is_empty()).map(Value::Object),
            index_routing: routing(self.index_routing),
            search_routing: routing(self.search_routing),
            is_write_index: self.is_write_index,
            is_hidden: self.is_hidden,
            ..Alias::default()
        })
    }

    fn take_indices(&mut self) -> Result<String, Failure> {
        let indices = self.index.take().and_then(List::expression);
        indices.ok_or_else(|| Kind::Validation.because("one of [index] or [indices] is required"))
    }

    fn take_names(&mut self) -> Result<Vec<String>, Failure> {
        match self.alias.take() {
            Some(Several::One(name)) => Ok(vec![name]),
            Some(Several::Many(names)) if !names.is_empty() => Ok(names),
            _ => Err(Kind::Validation.because("one of [alias] or [aliases] is required")),
        }
    }

    fn check_spent(self, action: &str) -> Result<(), Failure> {
        if self.meaning()? == Alias::default() {
            return Ok(());
        }
        Err(Kind::Parsing.because(format_args!("[{action}] takes no filter, routing, [is_write_index] or [is_hidden]")))
    }
}

impl TryFrom<Action> for AliasAction {
    type Error = Failure;

    fn try_from(action: Action) -> Result<Self, Failure> {
        match action {
            Action::Add(mut body) => {
                Ok(Self::Add { indices: body.take_indices()?, names: body.take_names()?, alias: body.meaning()? })
            }
            Action::Remove(mut body) => {
                let (indices, names) = (body.take_indices()?, AliasNames(body.take_names()?));
                let must_exist = body.must_exist.take();
                body.check_spent("remove").map(|()| Self::Remove { indices, names, must_exist })
            }
            Action::RemoveIndex(mut body) => {
                let indices = body.take_indices()?;
                body.check_spent("remove_index").map(|()| Self::RemoveIndex { indices })
            }
        }
    }
}

pub(super) async fn change(
    State(node): State<Arc<Node>>,
    _: Params<Admin>,
    Body(Actions { actions }): Body<Actions>,
) -> Done {
    if actions.is_empty() {
        return Err(Kind::Validation.because("[actions] must hold at least one action").into());
    }
    apply(&node, actions).await
}

/// The body may name the index and the alias too, and then overrides the path.
pub(super) async fn put(
    State(node): State<Arc<Node>>,
    Path(Address { index, names }): Path<Address>,
    _: Params<Admin>,
    Body(mut body): Body<Definition>,
) -> Done {
    body.index = body.index.or(index.map(List::Joined));
    body.alias = body.alias.or(names.map(Several::One));
    apply(&node, vec![Action::Add(body)]).await
}

pub(super) async fn delete(
    State(node): State<Arc<Node>>,
    Path(Address { index, names }): Path<Address>,
    _: Params<Admin>,
) -> Done {
    let alias = names.map(|names| Several::Many(List::Joined(names).items()));
    apply(&node, vec![Action::Remove(Definition { index: index.map(List::Joined), alias, ..Definition::default() })])
        .await
}

async fn apply(node: &Node, actions: Vec<Action>) -> Done {
    let actions = actions.into_iter().map(AliasAction::try_from).collect::<Result<Vec<_>, _>>()?;
    Ok(acknowledged(node.coordinator.change_aliases(&actions).await?))
}

impl Names {
    pub(super) fn of_aliases(self) -> Option<AliasNames> {
        self.names.map(|names| AliasNames(List::Joined(names).items()))
    }
}

/// A name that no index has makes the reply a 404, which still lists the others.
pub(super) async fn get(
    State(node): State<Arc<Node>>,
    Path(names): Path<Names>,
    Indices(target, _): Indices<Admin>,
) -> Result<(StatusCode, Json<Map<String, Value>>), Error> {
    let mut found = node.coordinator.aliases(&target).await?;
    let (mut status, mut reply) = (StatusCode::OK, Map::new());
    if let Some(names) = names.of_aliases() {
        found.retain(|_, aliases| {
            aliases.retain(|name, _| names.admit(name));
            !aliases.is_empty()
        });
        let is_missing = |name: &&str| !found.values().any(|aliases| aliases.contains_key(*name));
        let missing = Vec::from_iter(names.explicit().filter(is_missing).collect::<BTreeSet<_>>());
        if !missing.is_empty() {
            let noun = if missing.len() == 1 { "alias" } else { "aliases" };
            status = StatusCode::NOT_FOUND;
            reply.insert("error".into(), format!("{noun} [{}] missing", missing.join(",")).into());
            reply.insert("status".into(), status.as_u16().into());
        }
    }
    reply.extend(found.into_iter().map(|(index, aliases)| (index, json!({"aliases": aliases}))));
    Ok((status, Json(reply)))
}
