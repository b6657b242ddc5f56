//! Finds the index that a name's writes go to, and says which of them it takes from this caller.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use cluster::Condition;
use mapping::Mapping;
use model::{Failure, IndexPrivilege, Kind, Named, ShardId, State};

use super::may_pass;
use crate::{Action, Coordinator, Operation, Result};

/// By the name that operations give.
pub(super) type Destinations = HashMap<Arc<str>, Result<Destination>>;

/// An index that documents are routed into.
pub(crate) struct Destination {
    pub(super) named: Named,
    /// That of the index, which items show even if they came through an alias.
    pub(super) name: Arc<str>,
    pub(super) mapping: Arc<Mapping>,
    gate: Gate,
    refusals: Refusals,
}

/// Why the caller may not do each of these in an index, if they may not.
#[derive(Default)]
struct Refusals {
    add: Option<Failure>,
    change: Option<Failure>,
    read: Option<Failure>,
}

/// Which writes a name takes. New documents reach a stream only through its name, so that none lands in an index whose
/// time is nearly up.
enum Gate {
    Open,
    Stream { name: String, takes_routing: bool },
    Backing { stream: String },
}

impl Coordinator {
    /// Finds or creates each index that the operations name. Only a document for it creates one.
    pub(super) async fn destinations(&self, operations: &[Operation]) -> Result<Destinations> {
        let mut creates = BTreeMap::<_, bool>::new();
        for run in operations.chunk_by(|a, b| a.index == b.index) {
            *creates.entry(&run[0].index).or_default() |=
                run.iter().any(|it| it.action != Action::Delete && !it.require_alias);
        }
        let names: Vec<&str> = creates.keys().map(|name| &***name).collect();
        let state = self.state_knowing(&names).await?;
        let mut destinations = Destinations::with_capacity(creates.len());
        for (name, create) in creates {
            let index = self.write_index(&state, name, create).await;
            match index.and_then(|index| self.guarded_destination(&state, index)) {
                Err(failure) if may_pass(&failure) => return Err(failure),
                destination => destinations.insert(name.clone(), destination),
            };
        }
        Ok(destinations)
    }

    /// One that refuses nothing.
    pub(crate) fn destination(&self, named: Named) -> Result<Destination> {
        let mapping = self.cluster.mapping(named.index.id)?;
        let name = named.index.name.as_str().into();
        Ok(Destination { name, mapping, named, gate: Gate::Open, refusals: Refusals::default() })
    }

    /// The caller's privileges count on the index that was found, since its name may have changed hands after `state`.
    fn guarded_destination(&self, state: &State, named: Named) -> Result<Destination> {
        let member = named.stream.as_ref().unwrap_or(&named.index.name);
        let refusal = |needs| self.permit.needing(needs).check(&state.catalog, member).err();
        let refusals = Refusals {
            add: refusal(&[IndexPrivilege::CreateDoc]),
            change: refusal(&[IndexPrivilege::Write]),
            read: refusal(&[IndexPrivilege::Read]),
        };
        Ok(Destination { gate: Gate::of(state, &named), refusals, ..self.destination(named)? })
    }
}

impl Destination {
    /// Checks that the caller may do this here, and that the index takes it under the name that it gives.
    pub(super) fn admit(&self, operation: &Operation) -> Result<()> {
        let Operation { action, index, routing, condition, require_alias, .. } = operation;
        self.refusals.admit(operation)?;
        if *require_alias && !self.named.is_alias {
            let reason = format!("no such index [{index}]: [require_alias] is true, and it is not an alias");
            return Err(Kind::IndexNotFound.because(reason));
        }
        self.gate.admit(*action, *condition, routing.as_deref())
    }

    pub(crate) fn route(&self, id: &str, routing: Option<&str>) -> Result<ShardId> {
        if id.is_empty() {
            return Err(Kind::IllegalArgument.because("if _id is specified it must not be empty"));
        }
        let routing = self.named.routing(routing)?;
        if self.mapping.routing_required() && routing.is_none() {
            let reason = format!("routing is required for [{}]/[{id}]", self.name);
            return Err(Kind::RoutingMissing.because(reason));
        }
        Ok(self.named.index.route(routing.unwrap_or(id)))
    }
}

impl Refusals {
    /// An update that shows its document reads it. So does one with a script, whose errors can quote any value.
    fn admit(&self, Operation { action, id, update, .. }: &Operation) -> Result<()> {
        let only_adds = *action == Action::Create || (*action == Action::Index && id.is_none());
        let reads = update.as_ref().is_some_and(|it| it.change.returns_source || it.change.script.is_some());
        let refusal = if only_adds { &self.add } else { &self.change };
        refusal.as_ref().or(self.read.as_ref().filter(|_| reads)).map_or(Ok(()), |refusal| Err(refusal.clone()))
    }
}

impl Gate {
    fn of(state: &State, named: &Named) -> Self {
        if let Some(name) = named.stream.clone() {
            let takes_routing = state.catalog.streams.get(&name).is_some_and(|stream| stream.allow_custom_routing);
            return Self::Stream { name, takes_routing };
        }
        let backed = named.index.settings.is_hidden().then(|| state.catalog.stream_of(&named.index.name)).flatten();
        backed.map_or(Self::Open, |(stream, _)| Self::Backing { stream: stream.clone() })
    }

    fn admit(&self, action: Action, condition: Condition, routing: Option<&str>) -> Result<()> {
        let may_add = matches!(action, Action::Index | Action::Create) && !matches!(condition, Condition::SeqNo { .. });
        let reason = match self {
            Self::Stream { name, .. } if action != Action::Create => {
                format!("only write ops with an op_type of create are allowed in data streams, such as [{name}]")
            }
            Self::Stream { name, takes_routing: false } if routing.is_some() => {
                format!("data stream [{name}] takes no routing, since its template has no [allow_custom_routing]")
            }
            Self::Backing { stream } if may_add => {
                format!(
                    "a backing index is written only with [if_seq_no]: send new documents to data stream [{stream}]"
                )
            }
            _ => return Ok(()),
        };
        Err(Kind::IllegalArgument.because(reason))
    }
}
