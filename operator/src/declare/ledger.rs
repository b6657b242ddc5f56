//! What the operator remembers of one cluster's declarations, in a ConfigMap that the cluster owns.
//!
//! A spec cannot say what was removed from it, nor a resource that it was deleted. The ledger can, however long the
//! operator was away. It changes by compare-and-swap, and is read before the resources, so it is never the newer.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client, Resource, ResourceExt};
use kubernetes::{CLUSTER_LABEL, SearchCluster};
use serde::{Deserialize, Serialize};

use super::contents::Owned;
use crate::error::Error;

const KEY: &str = "ledger.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Ledger {
    pub(super) cluster: Owned,
    /// By the name of the index.
    pub(super) indices: BTreeMap<String, Claim>,
}

/// The one resource that declares an index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Claim {
    pub(super) uid: String,
    /// Makes each edit of the resource a swap of the ledger, which an operator that saw the old spec then loses.
    pub(super) generation: Option<i64>,
    /// The id of the index, once it has been seen. Another index of its name is never deleted.
    pub(super) uuid: Option<String>,
    pub(super) owned: Owned,
    /// If the index is to be deleted with the resource, the [era](super::observe::Facts::era) in which that holds.
    pub(super) deletes_in: Option<String>,
    /// Since when such a resource has been missing, in milliseconds since the Unix epoch.
    pub(super) abandoned_ms: Option<u64>,
}

/// A ledger as it was read.
pub(super) struct Stored {
    pub(super) ledger: Ledger,
    api: Api<ConfigMap>,
    object: ConfigMap,
}

fn object_name(cluster: &str) -> String {
    format!("{cluster}-declared")
}

impl Stored {
    pub(super) async fn read(client: &Client, namespace: &str, cluster: &str) -> Result<Option<Self>, Error> {
        let (api, name) = (Api::<ConfigMap>::namespaced(client.clone(), namespace), object_name(cluster));
        let Some(object) = api.get_opt(&name).await? else { return Ok(None) };
        let text = object.data.as_ref().and_then(|data| data.get(KEY)).map_or("", String::as_str);
        let ledger = serde_json::from_str(text).map_err(|error| {
            model::Kind::Internal.because(format_args!("the ConfigMap {name} holds no ledger ({error}); delete it"))
        })?;
        Ok(Some(Self { ledger, api, object }))
    }

    /// Does nothing if another operator was first.
    pub(super) async fn create(client: &Client, cluster: &SearchCluster) -> Result<(), Error> {
        let metadata = ObjectMeta {
            name: Some(object_name(&cluster.name_any())),
            labels: Some([(CLUSTER_LABEL.to_owned(), cluster.name_any())].into()),
            owner_references: cluster.controller_owner_ref(&()).map(|owner| vec![owner]),
            ..ObjectMeta::default()
        };
        let api = Api::namespaced(client.clone(), &cluster.namespace().unwrap_or_default());
        match api.create(&PostParams::default(), &holding(metadata, &Ledger::default())).await.map_err(Error::from) {
            Ok(_) | Err(Error::Outdated) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub(super) fn uid(&self) -> String {
        self.object.uid().unwrap_or_default()
    }

    /// Writes a ledger that differs, unless another has been written since this one was read.
    pub(super) async fn save(self, ledger: &Ledger) -> Result<(), Error> {
        if *ledger != self.ledger {
            let name = self.object.name_any();
            self.api.replace(&name, &PostParams::default(), &holding(self.object.metadata, ledger)).await?;
        }
        Ok(())
    }
}

fn holding(metadata: ObjectMeta, ledger: &Ledger) -> ConfigMap {
    let text = serde_json::to_string(ledger).expect("a ledger has only strings for keys");
    ConfigMap { metadata, data: Some([(KEY.to_owned(), text)].into()), ..ConfigMap::default() }
}
