//! `_cluster/allocation/explain`: where one shard copy is, or why it is nowhere and what a person can do about it.

use std::cmp::Reverse;
use std::sync::Arc;

use axum::extract::State;
use cluster::CopyStats;
use model::placement::{self, Objection};
use model::{Failure, IndexRecord, Kind, NodeId, Shard, ShardCopy, ShardId};
use serde::Deserialize;
use serde_json::{Value, json};

use super::reroute::{Allocation, Command, Reroute, member_named, shard_named};
use super::{Admin, now_ms};
use crate::Node;
use crate::http::{Body, Error, Json, Params};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Question {
    index: Option<String>,
    shard: Option<u32>,
    primary: Option<bool>,
    current_node: Option<String>,
}

/// The copy that is to be explained.
struct Subject<'a> {
    state: &'a model::State,
    index: &'a IndexRecord,
    id: ShardId,
    shard: &'a Shard,
    primary: bool,
    /// `None` if it is unassigned. As in health, so is one that is down or has failed.
    copy: Option<&'a ShardCopy>,
}

pub(super) async fn explain(
    State(node): State<Arc<Node>>,
    _: Params<Admin>,
    Body(question): Body<Question>,
) -> Result<Json<Value>, Error> {
    let cluster = node.coordinator.cluster();
    if question.index.as_ref().is_some_and(|name| cluster.state().index_named(name).is_none()) {
        cluster.fresh_state().await?;
    }
    let state = cluster.measured_state().await;
    let subject = question.subject(&state)?;
    let mut reply = json!({"index": subject.index.name, "shard": subject.id.number, "primary": subject.primary});
    if let Some(copy) = subject.copy {
        subject.describe_assigned(copy, now_ms(), &mut reply);
    } else {
        subject.describe_unassigned(now_ms(), &mut reply);
        if subject.shard.is_stranded(&state.cluster) {
            subject.describe_loss(&cluster.copy_stats().await, &mut reply);
        }
    }
    Ok(Json(reply))
}

/// The name of the decider that would object in Elasticsearch, and the explanation.
fn refusal(objection: Objection) -> (&'static str, &'static str) {
    let decider = match objection {
        Objection::HasCopy | Objection::SharesHost => "same_shard",
        Objection::Draining => "node_shutdown",
        Objection::KeepsFailing => "max_retry",
        Objection::OtherPool => "filter",
        Objection::LowWatermark | Objection::HighWatermark => "disk_threshold",
    };
    (decider, objection.explanation())
}

fn deciders((decider, explanation): (&str, &str)) -> Value {
    json!([{"decider": decider, "decision": "NO", "explanation": explanation}])
}

impl Question {
    fn subject<'a>(&self, state: &'a model::State) -> Result<Subject<'a>, Failure> {
        match self {
            Self { index: None, shard: None, primary: None, current_node: None } => {
                let shards = || state.indices().flat_map(|index| index.shards().map(|(id, _)| id));
                let copies = [true, false].into_iter().flat_map(|primary| shards().map(move |id| (id, primary)));
                let mut subjects = copies.filter_map(|(id, primary)| Subject::of(state, id, primary, None).ok());
                subjects.find(|subject| subject.copy.is_none()).ok_or_else(|| {
                    Kind::IllegalArgument.because(
                        "there is no unassigned shard copy to explain; for an assigned one, send [index], [shard] and \
                         [primary]",
                    )
                })
            }
            Self { index: Some(index), shard: Some(shard), primary: Some(primary), current_node } => {
                let node = current_node.as_ref().map(|name| member_named(&state.cluster, name)).transpose()?;
                Subject::of(state, shard_named(state, index, *shard)?, *primary, node)
            }
            _ => {
                Err(Kind::Validation.because("[index], [shard] and [primary] must be given together, or none of them"))
            }
        }
    }
}

impl<'a> Subject<'a> {
    /// Of several replicas it takes the one on `node`, or else the one that is furthest from serving.
    fn of(state: &'a model::State, id: ShardId, primary: bool, node: Option<NodeId>) -> Result<Self, Failure> {
        let (index, shard) = state.index(id.index).zip(state.shard(id)).ok_or_else(|| Failure::no_such_index(id))?;
        let has_role =
            |copy: &&ShardCopy| copy.is_available(&state.cluster) && (shard.primary == Some(copy.id)) == primary;
        let mut copies = shard.copies.iter().filter(has_role);
        let wanted = if primary { 1 } else { index.settings.number_of_replicas() as usize };
        let copy = match node {
            Some(node) => copies.find(|copy| copy.node == node).map(Some),
            None if copies.clone().count() < wanted => Some(None),
            None => copies.min_by_key(|copy| copy.in_sync).map(Some),
        };
        let copy = copy.ok_or_else(|| {
            let (role, place) = (if primary { "primary" } else { "replica" }, node.map_or("", |_| " on that node"));
            Kind::IllegalArgument.because(format_args!("[{}][{}] has no {role}{place}", index.name, id.number))
        })?;
        Ok(Self { state, index, id, shard, primary, copy })
    }

    fn describe_assigned(&self, copy: &ShardCopy, now_ms: u64, reply: &mut Value) {
        let member = &self.state.cluster.members[&copy.node];
        let serves = copy.in_sync && self.shard.term > 0;
        reply["current_state"] = if serves { "started" } else { "initializing" }.into();
        reply["current_node"] =
            json!({"id": copy.node, "name": member.profile.name, "transport_address": member.profile.transport});
        reply["current_node"]["attributes"] = json!({"pool": member.profile.pool});
        if let Some(objection) = placement::why_leaving(self.state, self.index, copy) {
            return self.describe_move(copy, objection, now_ms, reply);
        }
        reply["can_remain_on_current_node"] = "yes".into();
        reply["explanation"] = match serves {
            true => "the copy is in sync, and serves",
            false if self.shard.is_stranded(&self.state.cluster) => {
                "the copy is stale, and cannot catch up while its shard has no primary"
            }
            false => "the copy is catching up; _cat/recovery shows how far it has got",
        }
        .into();
    }

    fn describe_move(&self, copy: &ShardCopy, objection: Objection, now_ms: u64, reply: &mut Value) {
        let mut objections = placement::objections(self.state, self.index, self.shard, now_ms);
        objections.retain(|&(node, _)| node != copy.node);
        let is_moving = self.shard.copies.len() > 1 + self.index.settings.number_of_replicas() as usize;
        let can_move = is_moving || objections.iter().any(|(_, objection)| objection.is_none());
        let decision = |&(node, objection): &(NodeId, Option<Objection>)| self.decision(node, objection.map(refusal));

        reply["can_remain_on_current_node"] = "no".into();
        reply["can_remain_decisions"] = deciders(refusal(objection));
        reply["can_move_to_other_node"] = if can_move { "yes" } else { "no" }.into();
        reply["explanation"] =
            format!("{}, so the copy moves as soon as another node can take it", objection.explanation()).into();
        reply["node_allocation_decisions"] = objections.iter().map(decision).collect();
    }

    fn describe_unassigned(&self, now_ms: u64, reply: &mut Value) {
        let Self { state, index, shard, .. } = *self;
        let absent = || shard.copies.iter().filter(|copy| !copy.is_available(&state.cluster));
        let delay = absent().filter_map(|copy| placement::delay_left(&state.cluster, index, copy, now_ms)).min();
        let objections = placement::objections(state, index, shard, now_ms);
        let is_stranded = shard.is_stranded(&state.cluster);
        let why = placement::why_unassigned(state, index, shard, now_ms)
            .unwrap_or_else(|| "the shard has enough copies, and one of them is about to take this role".to_owned());

        reply["current_state"] = "unassigned".into();
        reply["unassigned_info"] = json!({"reason": self.cause(), "details": why});
        reply["can_allocate"] = match delay {
            _ if is_stranded && self.primary => "no_valid_shard_copy",
            _ if is_stranded => "no",
            _ if self.primary && shard.term > 0 => "yes",
            _ if objections.iter().all(|(_, objection)| objection.is_some()) => "no",
            Some(_) => "allocation_delayed",
            None => "yes",
        }
        .into();
        reply["allocate_explanation"] = why.into();
        if let Some(left) = delay.filter(|_| !self.primary && !is_stranded) {
            reply["configured_delay_in_millis"] = json!(index.settings.node_left_delay().as_millis());
            reply["remaining_delay_in_millis"] = json!(left.as_millis());
        }
        let decision = |&(node, objection): &(NodeId, Option<Objection>)| match objection {
            _ if is_stranded => {
                self.decision(node, Some(("valid_shard_copy", "no in-sync copy is there to start from")))
            }
            _ => self.decision(node, objection.map(refusal)),
        };
        reply["node_allocation_decisions"] = objections.iter().map(decision).collect();
    }

    /// Elasticsearch's name for it. The records keep no history, so a replica whose copy was dropped reads as added.
    fn cause(&self) -> &'static str {
        match self.shard.copies.iter().find(|copy| !copy.is_available(&self.state.cluster)) {
            Some(copy) if copy.failure.is_some() => "ALLOCATION_FAILED",
            Some(_) => "NODE_LEFT",
            None if self.shard.term == 0 => "INDEX_CREATED",
            None => "REPLICA_ADDED",
        }
    }

    fn decision(&self, node: NodeId, refusal: Option<(&str, &str)>) -> Value {
        let profile = &self.state.cluster.members[&node].profile;
        let mut decision = json!({
            "node_id": node,
            "node_name": profile.name,
            "transport_address": profile.transport,
            "node_attributes": {"pool": profile.pool},
            "node_decision": if refusal.is_some() { "no" } else { "yes" },
        });
        if let Some(copy) = self.shard.copy_on(node) {
            decision["store"] = json!({"in_sync": copy.in_sync, "allocation_id": copy.id});
            if let Some(failure) = &copy.failure {
                decision["store"]["store_exception"] = json!({"reason": failure});
            }
        }
        if let Some(refusal) = refusal {
            decision["deciders"] = deciders(refusal);
        }
        decision
    }

    /// Adds the stale copies, the fullest first, and the commands that go on from each of them or from nothing.
    fn describe_loss(&self, stats: &[CopyStats], reply: &mut Value) {
        let cluster = &self.state.cluster;
        let name = |node| &cluster.members[&node].profile.name;
        let command = |kind: fn(Allocation) -> Command, node| {
            let (index, node) = (self.index.name.clone(), name(node).clone());
            let allocation = Allocation { index, shard: self.id.number, node, accept_data_loss: true };
            json!(Reroute { commands: vec![kind(allocation)] })
        };
        let operations = |copy: &ShardCopy| stats.iter().find(|it| it.copy == copy.id).map(|it| it.operations);

        let mut stale: Vec<_> = self.shard.copies.iter().filter(|it| !it.in_sync && it.is_intact(cluster)).collect();
        stale.sort_by_key(|copy| Reverse(operations(copy)));
        let described = stale.iter().map(|copy| {
            json!({
                "node_name": name(copy.node),
                "node_is_up": cluster.is_up(copy.node),
                "operations": operations(copy),
                "reroute": command(Command::AllocateStalePrimary, copy.node),
            })
        });
        let host = cluster.up().min_by_key(|&(node, member)| (member.draining, self.shard.copy_on(node).is_some()));
        let empty = host.map(|(node, _)| command(Command::AllocateEmptyPrimary, node));
        reply["stale_copies"] = described.collect();
        reply["empty_primary"] = json!({"reroute": empty});

        let accept = |loss: String, body| {
            format!("The shard stays red until a person accepts the loss of {loss}: POST /_cluster/reroute {body}")
        };
        let advice = match stale.first() {
            _ if !self.shard.is_lost(cluster) => "Bring that node back, and nothing is lost. Only if its disk is lost \
                for good, choose from [stale_copies] and [empty_primary]"
                .to_owned(),
            Some(copy) => accept(
                format!("the writes that the stale copy on {} lacks", name(copy.node)),
                command(Command::AllocateStalePrimary, copy.node),
            ),
            None => accept("every document in it, since no stale copy is left".to_owned(), json!(empty)),
        };
        let why = reply["allocate_explanation"].as_str().unwrap_or_default();
        reply["allocate_explanation"] = format!("{why}. {advice}").into();
    }
}
