//! What one seed searches: a mapping, and the writes that fill one or several indices.

mod analysis;
mod field;

use serde_json::{Map, Value, json};

pub(crate) use self::field::{Field, Kind, point, sentence, word};
use crate::dice::Dice;
use crate::pair::Call;

#[derive(Clone)]
pub(crate) struct World {
    /// What the names of its indices start with.
    pub(crate) name: String,
    pub(crate) fields: Vec<Field>,
    pub(crate) indices: Vec<Index>,
    /// Whether documents were updated or deleted. OpenSearch keeps the old ones in its statistics for a time, even
    /// through a merge, so scores compare only if none were.
    pub(crate) churned: bool,
    pub(crate) merged: bool,
}

#[derive(Clone)]
pub(crate) struct Index {
    settings: Value,
    /// By name.
    properties: Value,
    /// Each becomes a segment. A write has an id, and a document unless it deletes.
    batches: Vec<Vec<(i64, Option<Value>)>>,
}

impl World {
    pub(crate) fn new(seed: u64, name: String) -> Self {
        let dice = &Dice::new(seed);
        let churned = dice.one_in(3);
        let fields = field::all(!churned, dice);
        let (indices, shards) = dice.pick([(1, 1), (1, 1), (1, 3), (3, 1)]);
        // Now and then, enough for several blocks of postings and zones of a column.
        let writes = if dice.one_in(12) { 2400 } else { dice.int(40..=150) } / indices;
        let settings = json!({"number_of_shards": shards, "number_of_replicas": 0, "similarity": {"default": {"type": "LegacyBM25"}}, "analysis": analysis::settings(dice)});
        let indices = (0..indices).map(|n| {
            let lacking = dice.choose(fields.iter().filter(|field| n == 2 && field.may_be_unmapped()));
            let fields: Vec<_> = fields.iter().filter(|field| lacking.is_none_or(|it| it.name != field.name)).collect();
            let ids = n * writes..(n + 1) * writes;
            let write = |id| match churned && dice.one_in(4) {
                true => (dice.int(ids.start..=id), dice.one_in(2)),
                false => (id, false),
            };
            let all: Vec<_> = ids
                .clone()
                .map(write)
                .map(|(id, deletes)| (id, (!deletes).then(|| document(id, &fields, dice))))
                .collect();
            let batches = all.chunks(all.len().div_ceil(dice.int(1..=3) as usize)).map(<[_]>::to_vec).collect();
            Index { settings: settings.clone(), properties: properties(&fields), batches }
        });
        Self { name, indices: indices.collect(), fields, churned, merged: dice.one_in(3) }
    }

    /// Whether a document is in the same shard on both servers, which hash ids differently.
    pub(crate) fn is_split_alike(&self) -> bool {
        self.indices[0].settings["number_of_shards"] == 1
    }

    pub(crate) fn has_several_shards(&self) -> bool {
        self.indices.len() > 1 || !self.is_split_alike()
    }

    /// The same, with what makes OpenSearch 3 score a keyword by BM25, as Elasticsearch does.
    pub(crate) fn for_opensearch(&self) -> Self {
        fn score_keywords(json: &mut Value) {
            if json.get("type").is_some_and(|kind| kind == "keyword") {
                json["use_similarity"] = true.into();
            }
            json.as_object_mut().into_iter().flat_map(Map::values_mut).for_each(score_keywords);
        }
        let mut world = self.clone();
        for index in &mut world.indices {
            score_keywords(&mut index.properties);
        }
        world
    }

    pub(crate) fn loading(&self) -> Vec<Call> {
        let mut calls = Vec::new();
        for (n, Index { settings, properties, batches }) in self.indices.iter().enumerate() {
            let mut call =
                |method, path: &str, body| calls.push(Call { method, path: format!("/{}-{n}{path}", self.name), body });
            call("PUT", "", json!({"settings": settings, "mappings": {"properties": properties}}).to_string());
            for batch in batches.iter().filter(|batch| !batch.is_empty()) {
                let lines = batch.iter().map(|(id, document)| match document {
                    Some(document) => format!("{}\n{document}\n", json!({"index": {"_id": id.to_string()}})),
                    None => format!("{}\n", json!({"delete": {"_id": id.to_string()}})),
                });
                call("POST", "/_bulk?refresh=true", lines.collect());
            }
            if self.merged {
                call("POST", "/_forcemerge?max_num_segments=1", String::new());
                call("POST", "/_refresh", String::new());
            }
        }
        calls
    }

    pub(crate) fn removal(&self) -> impl Iterator<Item = Call> {
        (0..self.indices.len()).map(|n| Call {
            method: "DELETE",
            path: format!("/{}-{n}", self.name),
            body: String::new(),
        })
    }

    pub(crate) fn ids(&self) -> Vec<i64> {
        let writes = self.indices.iter().flat_map(|index| index.batches.iter().flatten());
        writes.map(|(id, _)| *id).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    pub(crate) fn without(&self, ids: &[i64]) -> Self {
        let mut world = self.clone();
        let batches = world.indices.iter_mut().flat_map(|index| &mut index.batches);
        batches.for_each(|batch| batch.retain(|(id, _)| !ids.contains(id)));
        world
    }

    /// The same with only the fields that `request` names, and with its analyzers only if those need them.
    pub(crate) fn with_fields_of(&self, request: &str) -> Self {
        let mut words: Vec<_> = request.split(|it: char| !it.is_alphanumeric() && it != '_').collect();
        for related in [["alias", "i1"], ["all", "t2"]] {
            if related.iter().any(|name| words.contains(name)) {
                words.extend(related);
            }
        }
        let keep = |object: &mut Value| {
            object.as_object_mut().into_iter().for_each(|it| it.retain(|key, _| words.contains(&key.as_str())))
        };
        let mut world = self.clone();
        for Index { settings, properties, batches } in &mut world.indices {
            keep(properties);
            batches.iter_mut().flatten().flat_map(|(_, document)| document).for_each(keep);
            if !format!("{properties}{request}").contains("own_") {
                settings.as_object_mut().into_iter().for_each(|it| it.retain(|key, _| key != "analysis"));
            }
        }
        world
    }
}

fn properties(fields: &[&Field]) -> Value {
    let mut properties = json!({"n": {"type": "long"}, "c": {"type": "nested", "properties": {"i": {"type": "long"}}}});
    for field in fields.iter().filter(|field| !field.definition.is_null()) {
        match field.name.split_once('.') {
            Some((object, leaf)) => properties[object]["properties"][leaf] = field.definition.clone(),
            None => properties[field.name] = field.definition.clone(),
        }
    }
    properties
}

/// `n` is unique among documents, and `c.i` among nested objects.
fn document(id: i64, fields: &[&Field], dice: &Dice) -> Value {
    let fill = |mut object: Value, prefix: &str| {
        for field in fields {
            let leaf = field.name.strip_prefix(prefix).filter(|leaf| !leaf.contains('.'));
            if let Some((leaf, values)) = leaf.and_then(|leaf| Some((leaf, field.written(dice)?))) {
                object[leaf] = values;
            }
        }
        object
    };
    let mut document = fill(json!({"n": id}), "");
    document["o"] = fill(json!({}), "o.");
    document["c"] = (0..dice.int(0..=3)).map(|n| fill(json!({"i": id * 4 + n}), "c.")).collect();
    document
}
