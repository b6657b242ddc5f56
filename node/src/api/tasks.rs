//! `_tasks`: lists, awaits, cancels and rethrottles what runs on any node.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use coordinator::job::Rate;
use coordinator::task::{Inquiry, Order, Origin, Task, TaskId};
use model::{Caller, ClusterPrivilege, Failure, Kind, NodeId};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::nodes::{failed_node, select};
use crate::Node;
use crate::http::{Cause, Error, Json, Params, Path, Time};

const WAIT: Duration = Duration::from_secs(30);
const HIDDEN: &str = "only the user who started the task, or one with [manage], sees the reason";
const OPAQUE_ID: &str = "X-Opaque-Id";
/// So much of it is kept.
const OPAQUE_ID_BYTES: usize = 256;

type Reply = Result<Json<Value>, Error>;
type ByNode = Vec<(NodeId, Result<Vec<Task>, Failure>)>;

/// Who sent a request that runs as a task.
pub(super) struct Sender(pub(super) Origin);

impl FromRequestParts<Arc<Node>> for Sender {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, node: &Arc<Node>) -> Result<Self, Infallible> {
        let id = parts.headers.get(OPAQUE_ID).map(|id| &id.as_bytes()[..id.len().min(OPAQUE_ID_BYTES)]);
        let user = node.coordinator.permit().caller().map(|caller| caller.user.to_string());
        Ok(Self(Origin { user, opaque_id: id.map(|id| String::from_utf8_lossy(id).into_owned()) }))
    }
}

#[derive(Deserialize)]
pub(super) struct Address {
    task: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Waiting {
    wait_for_completion: bool,
    timeout: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Selection {
    actions: Vec<String>,
    /// Node filters.
    nodes: Vec<String>,
    parent_task_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Form {
    detailed: bool,
    group_by: Grouping,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Grouping {
    #[default]
    Nodes,
    Parents,
    None,
}

#[derive(Deserialize)]
pub(super) struct Throttle {
    requests_per_second: Option<Rate>,
}

impl Waiting {
    fn inquiry(&self, order: Option<Order>) -> Inquiry {
        let wait = self.wait_for_completion.then(|| self.timeout.map_or(WAIT, |Time(time)| time));
        Inquiry { actions: Vec::new(), order, wait }
    }
}

impl Selection {
    pub(super) async fn inquire(self, node: &Node, inquiry: Inquiry) -> ByNode {
        let cluster = node.coordinator.cluster();
        let mut chosen = select(&cluster.state().cluster, cluster.node(), self.nodes.iter().map(String::as_str));
        // No task has a parent: the slices of a job are one task.
        chosen.retain(|_| self.parent_task_id.is_none());
        node.coordinator.tasks(&chosen, &Inquiry { actions: self.actions, ..inquiry }).await
    }
}

pub(super) async fn list(
    State(node): State<Arc<Node>>,
    Params((selection, waiting, form)): Params<(Selection, Waiting, Form)>,
) -> Reply {
    Ok(render(&node, selection.inquire(&node, waiting.inquiry(None)).await, &form))
}

pub(super) async fn get(
    State(node): State<Arc<Node>>,
    Path(Address { task }): Path<Address>,
    Params(waiting): Params<Waiting>,
) -> Reply {
    let task = node.coordinator.task(TaskId::parse(&task.unwrap_or_default())?, waiting.inquiry(None)).await?;
    let mut reply = json!({"completed": task.has_ended, "task": describe(&task, true)});
    // A reason may quote a document.
    let is_other = |caller: &Caller| task.origin.user.as_ref() != Some(&caller.user) || caller.key.is_some();
    let hides = node.coordinator.permit().caller().is_some_and(|it| is_other(it) && !it.has(ClusterPrivilege::Manage));
    match &task.result {
        Some(Ok(response)) => {
            reply["response"] = embed(response);
            let failures = reply["response"]["failures"].as_array_mut().filter(|_| hides);
            failures.into_iter().flatten().for_each(|failure| failure["cause"]["reason"] = HIDDEN.into());
        }
        Some(Err(failure)) if hides => reply["error"] = json!(Cause(&failure.kind.because(HIDDEN))),
        Some(Err(failure)) => reply["error"] = json!(Cause(failure)),
        None => {}
    }
    Ok(Json(reply))
}

pub(super) async fn cancel(
    State(node): State<Arc<Node>>,
    Path(Address { task }): Path<Address>,
    Params((selection, waiting, form)): Params<(Selection, Waiting, Form)>,
) -> Reply {
    let inquiry = waiting.inquiry(Some(Order::Cancel));
    let cancelled = match task {
        Some(id) => order(&node, &id, Inquiry { actions: selection.actions, ..inquiry }).await?,
        None => selection.inquire(&node, inquiry).await,
    };
    Ok(render(&node, cancelled, &form))
}

pub(super) async fn rethrottle(
    State(node): State<Arc<Node>>,
    Path(Address { task }): Path<Address>,
    Params((throttle, form)): Params<(Throttle, Form)>,
) -> Reply {
    let rate = throttle.requests_per_second;
    let rate = rate.ok_or_else(|| Kind::IllegalArgument.because("[requests_per_second] is required"))?;
    let inquiry = Inquiry { order: Some(Order::Rethrottle(rate)), ..Inquiry::default() };
    Ok(render(&node, order(&node, &task.unwrap_or_default(), inquiry).await?, &Form { detailed: true, ..form }))
}

/// Sends an order for one task. As in Elasticsearch, one that is not there is a failure of its node.
async fn order(node: &Node, id: &str, inquiry: Inquiry) -> Result<ByNode, Failure> {
    let id = TaskId::parse(id)?;
    Ok(vec![(id.node, node.coordinator.task(id, inquiry).await.map(|task| vec![task]))])
}

fn render(node: &Node, answers: ByNode, &Form { detailed, group_by }: &Form) -> Json<Value> {
    let state = node.coordinator.cluster().state();
    let (mut failures, mut nodes, mut all) = (Vec::new(), Map::new(), Map::new());
    for (id, answer) in answers {
        let tasks = answer.unwrap_or_else(|failure| {
            failures.push(failed_node(id, &failure));
            Vec::new()
        });
        let tasks: Map<_, _> = tasks.iter().map(|task| (task.id.to_string(), describe(task, detailed))).collect();
        if let Some(member) = state.cluster.members.get(&id).filter(|_| !tasks.is_empty()) {
            let (name, address) = (&member.profile.name, member.profile.transport.unwrap_or(member.profile.http));
            let entry = json!({
                "name": name, "transport_address": address, "host": address.ip(), "ip": address, "tasks": tasks,
            });
            nodes.insert(id.to_string(), entry);
        }
        all.extend(tasks);
    }
    let mut reply = if failures.is_empty() { json!({}) } else { json!({"node_failures": failures}) };
    match group_by {
        Grouping::Nodes => reply["nodes"] = nodes.into(),
        Grouping::Parents => reply["tasks"] = all.into(),
        Grouping::None => reply["tasks"] = all.into_values().collect(),
    }
    Json(reply)
}

fn describe(task: &Task, detailed: bool) -> Value {
    let mut json = json!({
        "node": task.id.node,
        "id": task.id.number,
        "type": "transport",
        "action": task.action,
        "start_time_in_millis": task.started_ms,
        "running_time_in_nanos": task.running.as_nanos() as u64,
        "cancellable": true,
        "cancelled": task.is_cancelled,
        "headers": {},
    });
    task.origin.user.iter().for_each(|user| json["user"] = user.as_str().into());
    task.origin.opaque_id.iter().for_each(|id| json["headers"][OPAQUE_ID] = id.as_str().into());
    if detailed {
        task.status.iter().for_each(|status| json["status"] = embed(status));
        json["description"] = task.description.as_str().into();
    }
    json
}

fn embed(json: &str) -> Value {
    json.parse().expect("a task describes itself in JSON")
}
