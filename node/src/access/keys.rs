//! API keys. Each is a definition in the cluster's state, under its id.
//!
//! A key holds no privileges of its own: it has those that its user has at each request, within its limits. Its secret is
//! 128 random bits, so a plain hash of that is safe to store.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use cluster::Cluster;
use model::{Caller, Failure, KeyInUse, Kind, Roles, Section, State};
use ring::digest::{SHA256, digest};
use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::users::Users;
use crate::api::now_ms;

/// Each takes some room in the catalog, which is one record.
const MAX_KEYS: usize = 1000;
/// A key is read at each of its requests.
const MAX_KEY_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct Key {
    pub(crate) name: String,
    pub(crate) user: String,
    pub(crate) created_ms: u64,
    pub(crate) expires_ms: Option<u64>,
    pub(crate) limits: Roles,
    pub(crate) metadata: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    key: Key,
    hash: String,
}

impl Key {
    pub(crate) fn has_expired(&self) -> bool {
        self.expires_ms.is_some_and(|expiry| expiry <= now_ms())
    }
}

/// A wrong guess reads only this node's memory.
pub(super) fn authenticate(state: &State, users: &Users, id: &str, secret: &str) -> Option<Arc<Caller>> {
    let Stored { key, hash: expected } = serde_json::from_str(state.definition(Section::ApiKey, id)?.json).ok()?;
    let user = users.named(&key.user).filter(|_| hash(secret) == expected && !key.has_expired())?;
    Some(Arc::new(Caller {
        key: Some(KeyInUse { id: id.to_owned(), name: key.name, limits: key.limits }),
        ..user.clone()
    }))
}

/// With their ids.
pub(crate) fn all(state: &State) -> impl Iterator<Item = (&str, Key)> {
    state
        .definitions(Section::ApiKey)
        .filter_map(|it| Some((it.name, serde_json::from_str::<Stored>(it.json).ok()?.key)))
}

/// Returns the key's id, and its secret, which nothing keeps. Keys that have expired make room for it.
pub(crate) async fn create(cluster: &Cluster, key: Key) -> Result<(String, String), Failure> {
    let (id, secret) = (random::<15>()?, random::<16>()?);
    let stored = json!(Stored { key, hash: hash(&secret) });
    if stored.to_string().len() > MAX_KEY_BYTES {
        let reason =
            format!("an API key may take {} KB with its [role_descriptors] and [metadata]", MAX_KEY_BYTES >> 10);
        return Err(Kind::IllegalArgument.because(reason));
    }
    let expired: Vec<_> = all(&cluster.state()).filter(|(_, key)| key.has_expired()).map(|(id, _)| id.into()).collect();
    delete(cluster, &expired).await?;
    let check = |state: &State| match state.definitions(Section::ApiKey).count() {
        ..=MAX_KEYS => Ok(()),
        _ => {
            Err(Kind::Validation.because(format_args!("a cluster holds at most {MAX_KEYS} API keys: invalidate some")))
        }
    };
    cluster.define(Section::ApiKey, &id, &stored, check).await?;
    Ok((id, secret))
}

/// Returns whether every member that is up has applied it.
pub(crate) async fn delete(cluster: &Cluster, ids: &[String]) -> Result<bool, Failure> {
    if ids.is_empty() { Ok(true) } else { cluster.undefine(Section::ApiKey, ids, |_| Ok(())).await }
}

fn hash(secret: &str) -> String {
    URL_SAFE_NO_PAD.encode(digest(&SHA256, secret.as_bytes()))
}

fn random<const BYTES: usize>() -> Result<String, Failure> {
    let mut bytes = [0; BYTES];
    SystemRandom::new().fill(&mut bytes).map_err(|_| Kind::Internal.because("the system gives no random numbers"))?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}
