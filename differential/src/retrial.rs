//! The faults of OpenSearch that change a whole reply, and that it can be made to admit.
//!
//! It is asked again in a way that must give the same answer. Only if it then gives Ostraca's is a difference excused.

use serde_json::{Value, json};

use crate::compare::{self, Verdict};
use crate::generate::Request;
use crate::pair::{Call, Reply};
use crate::world::World;

const COMPLETIONS: &str = "/suggest/s/completion";
/// A t-digest this large holds each of some hundred values by itself.
const COMPRESSION: u32 = 2000;

pub(crate) struct Retrial {
    pub(crate) reason: &'static str,
    world: World,
    request: Request,
    /// How many completions were asked for at first.
    completions: usize,
}

/// The documents of `world` in one shard, which OpenSearch holds beside them wherever scores compare.
pub(crate) fn arbiter(world: &World) -> Option<World> {
    (world.has_several_shards() && !world.has_leftovers()).then(|| world.in_one_shard())
}

impl Retrial {
    pub(crate) fn of(world: &World, request: &Request) -> Option<Self> {
        let mut request = request.clone();
        if let Some(options) = request.body.pointer_mut(COMPLETIONS) {
            let completions = std::mem::replace(&mut options["size"], 10_000.into()).as_u64().unwrap_or(5) as usize;
            let reason = "it misses completions that it offers when asked for more";
            return Some(Self { reason, world: world.clone(), request, completions });
        }
        if sharpen(&mut request.body) {
            let reason = "its estimate is past the tolerance, but not with a higher compression";
            return Some(Self { reason, world: world.clone(), request, completions: 0 });
        }
        let reason = "with dfs_query_then_fetch it scores otherwise than in one shard";
        let world = arbiter(world).filter(|_| request.shares_statistics())?;
        Some(Self { reason, world, request, completions: 0 })
    }

    pub(crate) fn call(&self) -> Call {
        self.request.call(&self.world)
    }

    pub(crate) fn acquits(&self, mut opensearch: Reply, mut ostraca: Reply) -> bool {
        if let Some(Value::Array(options)) = opensearch.body.pointer_mut("/suggest/s/0/options") {
            options.truncate(self.completions);
        }
        [&mut opensearch.body, &mut ostraca.body].into_iter().for_each(forget_places);
        !matches!(compare::judge(&self.world, &self.request, opensearch, ostraca), Verdict::Differs(_))
    }
}

/// Asks for a closer estimate, and says whether there is one.
fn sharpen(json: &mut Value) -> bool {
    json.as_object_mut().into_iter().flatten().any(|(key, options)| {
        match key.as_str() {
            "percentiles" | "percentile_ranks" => options["tdigest"] = json!({"compression": COMPRESSION}),
            "median_absolute_deviation" => options["compression"] = COMPRESSION.into(),
            _ => return sharpen(options),
        }
        true
    })
}

fn forget_places(json: &mut Value) {
    match json {
        Value::Object(members) => {
            members.retain(|key, _| key != "_index" && key != "_routing");
            members.values_mut().for_each(forget_places);
        }
        Value::Array(items) => items.iter_mut().for_each(forget_places),
        _ => {}
    }
}
