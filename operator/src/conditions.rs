//! Standard conditions, and how a controller writes its part of a status.

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client, Resource, ResourceExt};
use kubernetes::SearchCluster;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::Error;

/// The most that a condition's schema allows is 32,768 characters, and nobody reads as many.
const MAX_MESSAGE_BYTES: usize = 4096;

/// Makes the conditions of one object, at one moment.
pub(crate) struct Conditions<'a> {
    pub(crate) earlier: &'a [Condition],
    pub(crate) generation: Option<i64>,
    pub(crate) now_ms: u64,
}

impl<'a> Conditions<'a> {
    pub(crate) fn of(cluster: &'a SearchCluster, now_ms: u64) -> Self {
        Self { earlier: cluster.conditions(), generation: cluster.metadata.generation, now_ms }
    }

    /// It keeps its time of transition for as long as `holds` stays the same.
    pub(crate) fn make(&self, kind: &str, holds: bool, reason: &str, message: &str) -> Condition {
        let status = if holds { "True" } else { "False" };
        let unchanged = self.earlier.iter().find(|condition| condition.type_ == kind && condition.status == status);
        Condition {
            type_: kind.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned(),
            observed_generation: self.generation,
            last_transition_time: unchanged.map_or_else(|| self.now(), |it| it.last_transition_time.clone()),
        }
    }

    pub(crate) fn now(&self) -> Time {
        time(self.now_ms)
    }
}

/// Keeps the order, and the conditions of other controllers.
pub(crate) fn replacing(mut conditions: Vec<Condition>, news: impl IntoIterator<Item = Condition>) -> Vec<Condition> {
    for new in news {
        match conditions.iter_mut().find(|old| old.type_ == new.type_) {
            Some(old) => *old = new,
            None => conditions.push(new),
        }
    }
    conditions
}

/// In whole seconds, which is all that the API server keeps.
pub(crate) fn time(ms: u64) -> Time {
    Time(Timestamp::from_second((ms / 1000) as i64).unwrap_or_default())
}

/// Returns whether it wrote. An object that has changed since it was read is left alone: that change starts another
/// pass.
pub(crate) async fn patch_status<K>(client: &Client, object: &K, status: Value) -> Result<bool, Error>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned,
{
    let api = Api::<K>::namespaced(client.clone(), &object.namespace().unwrap_or_default());
    let patch = Patch::Merge(json!({"metadata": {"resourceVersion": object.resource_version()}, "status": status}));
    match api.patch_status(&object.name_any(), &PatchParams::default(), &patch).await {
        Ok(_) => Ok(true),
        Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409) => Ok(false),
        Err(error) => Err(error.into()),
    }
}
