//! Makes a disagreement small: first the request, then the documents, which must be loaded anew for each try.

use anyhow::Result;
use serde_json::Value;

use crate::compare::{Difference, Verdict};
use crate::generate::Request;
use crate::pair::Pair;
use crate::world::World;

const MAX_LOADS: usize = 16;
/// Without these, replies could differ for no fault: in the order of ties, or by what shards left out.
const KEPT: [&str; 5] = ["sort", "size", "shard_size", "n", "c.i"];

pub(crate) struct Found {
    pub(crate) world: World,
    pub(crate) request: Request,
    pub(crate) difference: Difference,
}

/// `world` must be loaded.
pub(crate) fn shrink(pair: &Pair, world: &World, request: Request, difference: Difference) -> Result<Found> {
    let mut found = Found { world: world.clone(), request, difference };
    let mut place = 0;
    while let Some(body) = simpler(&found.request.body).into_iter().nth(place) {
        let request = Request { body, ..found.request.clone() };
        match found.recurs(pair.ask(world, &request)?) {
            true => found.request = request,
            false => place += 1,
        }
    }

    found.world.name += "s";
    found.try_world(pair, found.world.with_fields_of(&found.request.body.to_string()))?;
    let (mut ids, mut start) = (found.world.ids(), 0);
    let mut share = ids.len().div_ceil(2);
    for _ in 0..MAX_LOADS {
        if start >= ids.len() {
            (start, share) = (0, share / 2);
        }
        if share == 0 || ids.len() < 2 {
            break;
        }
        let dropped = start..ids.len().min(start + share);
        if found.try_world(pair, found.world.without(&ids[dropped.clone()]))? {
            ids.drain(dropped);
            share = share.min(ids.len().div_ceil(2));
        } else {
            start += share;
        }
    }
    Ok(found)
}

impl Found {
    fn recurs(&mut self, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Differs(difference) if difference.kind == self.difference.kind => self.difference = difference,
            _ => return false,
        }
        true
    }

    fn try_world(&mut self, pair: &Pair, world: World) -> Result<bool> {
        let recurs = self.recurs(pair.with_world(&world, |_| pair.ask(&world, &self.request))?);
        if recurs {
            self.world = world;
        }
        Ok(recurs)
    }
}

/// Every value that is `json` with one part left out, or with one part in the place of what holds it.
fn simpler(json: &Value) -> Vec<Value> {
    let mut all = Vec::new();
    match json {
        Value::Object(members) => {
            for (key, value) in members {
                let with = |value: Option<Value>| {
                    let each = members
                        .iter()
                        .map(|(other, old)| (other, if other == key { value.clone() } else { Some(old.clone()) }));
                    each.filter_map(|(key, value)| Some((key, value?))).collect::<Value>()
                };
                all.extend((!KEPT.contains(&key.as_str())).then(|| with(None)));
                if ["query", "filter", "aggs"].contains(&key.as_str()) {
                    all.extend(inner(value).into_iter().map(|value| with(Some(value.clone()))));
                }
                all.extend(simpler(value).into_iter().map(|value| with(Some(value))));
            }
        }
        Value::Array(items) => {
            for (n, item) in items.iter().enumerate() {
                let with = |item: Option<Value>| {
                    items[..n].iter().cloned().chain(item).chain(items[n + 1..].to_vec()).collect::<Value>()
                };
                all.extend((!KEPT.iter().any(|key| item.get(key).is_some())).then(|| with(None)));
                all.extend(simpler(item).into_iter().map(|item| with(Some(item))));
            }
        }
        _ => {}
    }
    all
}

/// The clauses of a compound query, or the sub-aggregations of aggregations.
fn inner(json: &Value) -> Vec<&Value> {
    let holders = ["must", "should", "filter", "must_not", "queries", "query", "positive", "negative", "aggs"];
    let held =
        json.as_object().into_iter().flatten().flat_map(|(_, body)| holders.iter().filter_map(|key| body.get(key)));
    held.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice))
        .filter(|it| it.is_object())
        .collect()
}
