//! `_security`: who the caller is, and API keys.

use std::sync::Arc;

use axum::extract::State;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use model::{Caller, ClusterPrivilege, Failure, Kind, Roles, wildcard};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::write::RefreshParam;
use super::{now_ms, present};
use crate::Node;
use crate::access::keys::{self, Key};
use crate::http::{Body, Error, Json, Params, Time};

/// Elasticsearch's name and type for users that come from files.
const REALM: &str = "file";

type Reply = Result<Json<Value>, Error>;

fn caller(node: &Node) -> Result<&Caller, Failure> {
    let caller = node.coordinator.permit().caller();
    caller.ok_or_else(|| Kind::IllegalArgument.because("this node has no users: it was started without --users-dir"))
}

pub(super) async fn authenticate(State(node): State<Arc<Node>>, _: Params<()>) -> Reply {
    let Caller { user, roles, key } = caller(&node)?;
    let (realm, kind) = if key.is_some() { ("_es_api_key", "api_key") } else { (REALM, "realm") };
    let realm = json!({"name": realm, "type": realm});
    let mut reply = json!({
        "username": user,
        "roles": Vec::from_iter(roles.keys().filter(|_| key.is_none())),
        "full_name": null,
        "email": null,
        "metadata": {},
        "enabled": true,
        "authentication_realm": realm,
        "lookup_realm": realm,
        "authentication_type": kind,
    });
    if let Some(key) = key {
        reply["api_key"] = json!({"id": key.id, "name": key.name});
    }
    Ok(Json(reply))
}

/// A key counts as soon as its request returns.
#[derive(Deserialize)]
pub(super) struct Refresh {
    #[serde(rename = "refresh")]
    _refresh: Option<RefreshParam>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct NewKey {
    name: String,
    expiration: Option<Time>,
    role_descriptors: Roles,
    metadata: Map<String, Value>,
}

pub(super) async fn create_key(State(node): State<Arc<Node>>, _: Params<Refresh>, Body(new): Body<NewKey>) -> Reply {
    let (user, created_ms) = (caller(&node)?.user.clone(), now_ms());
    let NewKey { name, expiration, role_descriptors: limits, metadata } = new;
    if name.is_empty() {
        return Err(Kind::Validation.because("Validation Failed: 1: api key name is required;").into());
    }
    let lifetime_ms = expiration.map(|Time(time)| u64::try_from(time.as_millis()).unwrap_or(u64::MAX));
    let expires_ms = lifetime_ms.map(|lifetime| created_ms.saturating_add(lifetime));
    let key = Key { name: name.clone(), user, created_ms, expires_ms, limits, metadata };
    let (id, secret) = keys::create(node.coordinator.cluster(), key).await?;
    let encoded = STANDARD.encode(format!("{id}:{secret}"));
    Ok(Json(present(json!({"id": id, "name": name, "expiration": expires_ms, "api_key": secret, "encoded": encoded}))))
}

/// The keys that meet all of these.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Selection {
    id: Option<String>,
    ids: Option<Vec<String>>,
    /// A pattern.
    name: Option<String>,
    username: Option<String>,
    /// Whether the key must be the caller's.
    owner: bool,
}

impl Selection {
    /// Whoever may manage only their own keys finds no other.
    async fn find(&self, node: &Node) -> Result<Vec<(String, Key)>, Failure> {
        let caller = caller(node)?;
        let is_confined = self.owner || !caller.has(ClusterPrivilege::ManageApiKey);
        let is_selected = |(id, key): &(String, Key)| {
            self.id.as_ref().is_none_or(|wanted| wanted == id)
                && self.ids.as_ref().is_none_or(|wanted| wanted.contains(id))
                && self.name.as_ref().is_none_or(|pattern| wildcard::matches(pattern, &key.name))
                && self.username.as_ref().is_none_or(|user| *user == key.user)
                && (!is_confined || key.user == caller.user)
        };
        let state = node.coordinator.cluster().fresh_state().await?;
        Ok(keys::all(&state).map(|(id, key)| (id.to_owned(), key)).filter(is_selected).collect())
    }
}

#[derive(Deserialize)]
pub(super) struct Activity {
    #[serde(default)]
    active_only: bool,
}

pub(super) async fn get_keys(
    State(node): State<Arc<Node>>,
    Params((selection, Activity { active_only })): Params<(Selection, Activity)>,
) -> Reply {
    let found = selection.find(&node).await?.into_iter().filter(|(_, key)| !(active_only && key.has_expired()));
    let described = found.map(|(id, key)| {
        present(json!({
            "id": id,
            "name": key.name,
            "type": "rest",
            "creation": key.created_ms,
            "expiration": key.expires_ms,
            "invalidated": false,
            "username": key.user,
            "realm": REALM,
            "realm_type": REALM,
            "metadata": key.metadata,
            "role_descriptors": key.limits,
        }))
    });
    Ok(Json(json!({"api_keys": Value::from_iter(described)})))
}

pub(super) async fn invalidate_keys(
    State(node): State<Arc<Node>>,
    _: Params<()>,
    Body(selection): Body<Selection>,
) -> Reply {
    if matches!(selection, Selection { id: None, ids: None, name: None, username: None, owner: false }) {
        return Err(Kind::Validation.because("say which keys, by [ids], [name], [username] or [owner]").into());
    }
    let ids: Vec<_> = selection.find(&node).await?.into_iter().map(|(id, _)| id).collect();
    let acknowledged = keys::delete(node.coordinator.cluster(), &ids).await?;
    let mut reply = json!({"invalidated_api_keys": ids, "previously_invalidated_api_keys": [], "error_count": 0});
    if !acknowledged {
        let reason = "a node has not confirmed it, and takes the keys until it hears from the cluster again";
        reply["error_count"] = 1.into();
        reply["error_details"] = json!([{"type": "exception", "reason": reason}]);
    }
    Ok(Json(reply))
}
