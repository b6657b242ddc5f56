//! One pass over a cluster: keep its Secrets, observe, plan, apply, and report.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use kube::Client;
use kubernetes::SearchCluster;
use model::units::epoch_ms;

use crate::apply::{apply, report};
use crate::error::Error;
use crate::observe::observe;
use crate::observed::Observed;
use crate::plan::{plan, status_after_failure};
use crate::secrets;

/// Returns how soon something is due that no watch will report. A failure goes into the status too.
pub(crate) async fn pass(
    client: &Client,
    cluster: &SearchCluster,
    zones: BTreeMap<String, String>,
    node_image: &str,
) -> Result<Option<Duration>, Error> {
    let now_ms = epoch_ms(SystemTime::now());
    let secret_faults = secrets::keep(client, cluster, now_ms).await;
    let (mut status, outcome) = match observe(client, cluster, zones, now_ms).await {
        Ok(observed) => {
            let plan =
                plan(cluster, &Observed { secret_faults, ..observed }, node_image, &mut || model::CopyId::random().0);
            (plan.status, apply(client, cluster, plan.steps).await.map(|()| plan.recheck))
        }
        Err(error) => (cluster.status.clone().unwrap_or_default(), Err(error)),
    };
    if let Err(error) = &outcome {
        status = status_after_failure(cluster, status, &error.to_string(), now_ms);
    }
    report(client, cluster, status).await?;
    outcome
}
