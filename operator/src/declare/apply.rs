//! Sends a plan's requests to the cluster, and statuses to the API server.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::Client;
use kubernetes::{SearchCluster, SearchIndex, SearchIndexStatus};
use serde_json::json;

use super::contents::{Change, Kind, Part};
use super::plan::Step;
use crate::api::{ApiError, ClusterApi, segment};
use crate::conditions::{patch_status, replacing};
use crate::error::Error;

/// Returns the steps that were done, and those that failed. A refusal holds up no other step, while a cluster that is
/// unavailable fails the rest, so that no index is created without its template.
pub(super) async fn apply(api: &ClusterApi, steps: Vec<Step>) -> (Vec<Step>, Vec<(Step, ApiError)>) {
    let (mut done, mut failed) = (Vec::new(), Vec::new());
    for step in steps {
        let outcome = match failed.last() {
            Some((_, error @ ApiError::Unavailable(_))) => Err(ApiError::clone(error)),
            _ => take(api, &step).await,
        };
        match outcome {
            Ok(()) => {
                tracing::info!(index = step.subject(), "{step}");
                done.push(step);
            }
            Err(error) => failed.push((step, error)),
        }
    }
    (done, failed)
}

async fn take(api: &ClusterApi, step: &Step) -> Result<(), ApiError> {
    match step {
        Step::Change(None, Change::Settings(values)) => {
            api.put("/_cluster/settings", &json!({"persistent": values})).await
        }
        Step::Change(Some(index), Change::Settings(values)) => {
            api.put(&format!("/{}/_settings", segment(index)), &json!(values)).await
        }
        Step::Change(index, Change::Put(part, body)) => api.put(&path(index.as_deref(), part)?, body).await,
        Step::Change(index, Change::Remove(part)) => api.delete(&path(index.as_deref(), part)?).await,
        Step::Create { index, body } => api.put(&format!("/{}", segment(index)), body).await,
        Step::Delete { index, uuid } => api.delete(&format!("/{}?if_uuid={}", segment(index), segment(uuid))).await,
    }
}

pub(super) fn path(index: Option<&str>, part: &Part) -> Result<String, ApiError> {
    if part.is_pattern() {
        return Err(ApiError::Refused("a name cannot be empty or _all, nor hold a '*' or a ','".to_owned()));
    }
    let (index, name) = (segment(index.unwrap_or_default()), segment(&part.1));
    Ok(match part.0 {
        Kind::Policy => format!("/_ilm/policy/{name}"),
        Kind::Pipeline => format!("/_ingest/pipeline/{name}"),
        Kind::ComponentTemplate => format!("/_component_template/{name}"),
        Kind::IndexTemplate => format!("/_index_template/{name}"),
        Kind::Mapping => format!("/{index}/_mapping"),
        Kind::Alias => format!("/{index}/_alias/{name}"),
    })
}

/// Replaces one condition. The rest of a cluster's status, and its first writing, are the main controller's.
pub(super) async fn report_cluster(client: &Client, cluster: &SearchCluster, ours: Condition) -> Result<(), Error> {
    if cluster.status.is_some() && !cluster.conditions().contains(&ours) {
        patch_status(client, cluster, json!({"conditions": replacing(cluster.conditions().to_vec(), [ours])})).await?;
    }
    Ok(())
}

pub(super) async fn report_index(client: &Client, index: &SearchIndex, status: SearchIndexStatus) -> Result<(), Error> {
    if index.status.as_ref() != Some(&status) {
        patch_status(client, index, json!(status)).await?;
    }
    Ok(())
}
