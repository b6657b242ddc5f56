//! `_ilm`, and `_lifecycle/explain`.

use std::sync::Arc;

use axum::extract::State;
use coordinator::lifecycle::{self, Definition, Manager, Obstacle, Standing, Stored};
use model::{Failure, IndexRecord, Kind};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Admin, Done, Names, acknowledged, date, now_ms, present};
use crate::Node;
use crate::http::{Body, Error, Indices, Json, Params, Path};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PutRequest {
    policy: Definition,
}

#[derive(Deserialize)]
pub(super) struct DryRun {
    #[serde(default)]
    dry_run: bool,
}

pub(super) async fn put(
    State(node): State<Arc<Node>>,
    Path(name): Path<String>,
    Params((DryRun { dry_run }, _)): Params<(DryRun, Admin)>,
    Body(PutRequest { policy }): Body<PutRequest>,
) -> Done {
    if dry_run {
        return Ok(node.coordinator.check_policy(&name, &policy).map(|()| acknowledged(false))?);
    }
    Ok(acknowledged(node.coordinator.put_policy(&name, &policy).await?))
}

pub(super) async fn get(
    State(node): State<Arc<Node>>,
    Path(names): Path<Names>,
    _: Params<Admin>,
) -> Result<Json<Value>, Error> {
    let state = node.coordinator.cluster().state();
    let policies = lifecycle::policies(&state)?;
    let mut asked = names.names.iter().flat_map(|names| names.split(','));
    if let Some(name) = asked.find(|name| *name != "_all" && !name.contains('*') && !policies.contains_key(name)) {
        return Err(Kind::NotFound.because(format_args!("Lifecycle policy not found: {name}")).into());
    }
    let describe = |(name, stored): (&&str, &Stored)| -> Result<_, Failure> {
        let mut users = node.coordinator.policy_users(&state, name)?;
        for names in [&mut users.indices, &mut users.streams] {
            names.retain(|name| node.coordinator.permit().allows(&state.catalog, name));
        }
        let described = json!({
            "version": stored.version,
            "modified_date": date(stored.modified_ms)?,
            "policy": stored.definition,
            "in_use_by": {"indices": users.indices, "data_streams": users.streams, "composable_templates": users.templates},
        });
        Ok((name.to_string(), described))
    };
    Ok(Json(policies.iter().filter(|(name, _)| names.admit(name)).map(describe).collect::<Result<Value, _>>()?))
}

pub(super) async fn delete(State(node): State<Arc<Node>>, Path(name): Path<String>, _: Params<Admin>) -> Done {
    Ok(acknowledged(node.coordinator.delete_policy(&name).await?))
}

pub(super) async fn status(State(node): State<Arc<Node>>, _: Params<Admin>) -> Json<Value> {
    let is_stopped = node.coordinator.cluster().state().catalog.policies_stopped;
    Json(json!({"operation_mode": if is_stopped { "STOPPED" } else { "RUNNING" }}))
}

pub(super) async fn start(State(node): State<Arc<Node>>, _: Params<Admin>) -> Done {
    Ok(acknowledged(node.coordinator.stop_policies(false).await?))
}

pub(super) async fn stop(State(node): State<Arc<Node>>, _: Params<Admin>) -> Done {
    Ok(acknowledged(node.coordinator.stop_policies(true).await?))
}

pub(super) async fn retry(State(node): State<Arc<Node>>, Indices(target, _): Indices<Admin>) -> Done {
    Ok(acknowledged(node.coordinator.retry_lifecycle(&target).await?))
}

pub(super) async fn remove(
    State(node): State<Arc<Node>>,
    Indices(target, _): Indices<Admin>,
) -> Result<Json<Value>, Error> {
    node.coordinator.remove_policy(&target).await?;
    Ok(Json(json!({"has_failures": false, "failed_indexes": []})))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ExplainParams {
    only_managed: bool,
    only_errors: bool,
}

pub(super) async fn explain(
    State(node): State<Arc<Node>>,
    Indices(target, (params, _)): Indices<(ExplainParams, Admin)>,
) -> Result<Json<Value>, Error> {
    let explained = node.coordinator.explain_lifecycle(&target).await?;
    let (state, mut indices) = (node.coordinator.cluster().state(), Map::new());
    let policies = lifecycle::policies(&state)?;
    for (index, standing) in explained {
        let described = match standing.filter(|standing| standing.manager == Manager::Policy) {
            Some(standing) if !params.only_errors || matches!(standing.obstacle, Some(Obstacle::Failed(_))) => {
                describe(&index, &standing, index.settings.policy().and_then(|name| policies.get(name)))
            }
            None if !params.only_errors && !params.only_managed => json!({"index": index.name, "managed": false}),
            _ => continue,
        };
        indices.insert(index.name.clone(), described);
    }
    Ok(Json(json!({"indices": indices})))
}

fn describe(index: &IndexRecord, standing: &Standing, policy: Option<&Stored>) -> Value {
    let action = standing.action.unwrap_or("complete");
    let usual = if action == "rollover" { "check-rollover-ready" } else { action };
    let (step, failed_step, info) = match &standing.obstacle {
        None => (usual, None, None),
        Some(Obstacle::Written(writer)) => {
            let message =
                format!("index [{}] is the write index for [{writer}], and waits until that rolls over", index.name);
            ("check-not-write-index", None, Some(json!({"message": message})))
        }
        Some(Obstacle::Failed(setback)) => {
            let failed_step = if standing.action.is_some() { usual } else { "init" };
            ("ERROR", Some(failed_step), Some(json!({"type": setback.kind, "reason": setback.reason})))
        }
    };
    let execution = policy.map(|policy| {
        present(json!({
            "policy": index.settings.policy(),
            "phase_definition": standing.phase.and_then(|phase| policy.definition.phases.get(&phase)),
            "version": policy.version,
            "modified_date_in_millis": policy.modified_ms,
        }))
    });
    present(json!({
        "index": index.name,
        "managed": true,
        "policy": index.settings.policy(),
        "index_creation_date_millis": index.created_ms,
        "time_since_index_creation": time_since(index.created_ms),
        "lifecycle_date_millis": standing.origin_ms,
        "age": time_since(standing.origin_ms),
        "phase": standing.phase.map_or_else(|| "new".to_owned(), |phase| phase.to_string()),
        "phase_time_millis": standing.phase_ms,
        "action": action,
        "action_time_millis": standing.step_ms,
        "step": step,
        "step_time_millis": standing.step_ms,
        "failed_step": failed_step,
        "is_auto_retryable_error": failed_step.and(Some(true)),
        "step_info": info,
        "phase_execution": execution,
        "skip": index.settings.skips_policy(),
    }))
}

pub(super) async fn explain_retention(
    State(node): State<Arc<Node>>,
    Indices(target, _): Indices<Admin>,
) -> Result<Json<Value>, Error> {
    let explained = node.coordinator.explain_lifecycle(&target).await?;
    let state = node.coordinator.cluster().state();
    let indices = explained.into_iter().map(|(index, standing)| {
        let described = match standing.filter(|standing| standing.manager == Manager::Retention) {
            None => json!({"index": index.name, "managed_by_lifecycle": false}),
            Some(Standing { origin_ms, rolled_ms, obstacle, .. }) => present(json!({
                "index": index.name,
                "managed_by_lifecycle": true,
                "index_creation_date_millis": index.created_ms,
                "time_since_index_creation": time_since(index.created_ms),
                "rollover_date_millis": rolled_ms,
                "time_since_rollover": rolled_ms.map(time_since),
                "generation_time": rolled_ms.map(|_| time_since(origin_ms)),
                "lifecycle": state.catalog.stream_of(&index.name).and_then(|(_, stream)| stream.retention.as_ref()),
                "error": if let Some(Obstacle::Failed(setback)) = obstacle { Some(setback.reason) } else { None },
            })),
        };
        (index.name.clone(), described)
    });
    Ok(Json(json!({"indices": Value::from_iter(indices)})))
}

/// In the largest unit that it reaches, to two decimals: `1.25d`.
fn time_since(then_ms: u64) -> String {
    let ms = now_ms().saturating_sub(then_ms);
    let units = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000)];
    let (suffix, unit) = units.into_iter().find(|&(_, unit)| ms >= unit).unwrap_or(("ms", 1));
    format!("{}{suffix}", (ms * 100 / unit) as f64 / 100.0)
}
