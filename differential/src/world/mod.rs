//! What one seed searches: a mapping, and the writes that fill one or several indices.

mod analysis;
mod field;

use serde_json::{Map, Value, json};

pub(crate) use self::field::{Field, Kind, point, sentence, word};
use crate::dice::Dice;
use crate::json::retain_keys;
use crate::pair::{Call, Server};

/// The servers hash differently, but both send these keys to the first, second and third of three shards.
const ROUTING: [&str; 3] = ["f", "h", "b"];

#[derive(Clone)]
pub(crate) struct World {
    /// What the names of its indices start with.
    pub(crate) name: String,
    pub(crate) fields: Vec<Field>,
    pub(crate) indices: Vec<Index>,
    /// Whether documents are updated or deleted.
    churned: bool,
    merged: bool,
    /// The field that one of the indices does not map.
    pub(crate) lacking: Option<&'static str>,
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
        let merged = dice.one_in(if churned { 2 } else { 3 });
        let fields = field::all(merged || !churned, dice);
        let (indices, shards) = dice.pick([(1, 1), (1, 1), (1, 3), (3, 1)]);
        // Now and then, enough for several blocks of postings and zones of a column.
        let writes = if dice.one_in(12) { 2400 } else { dice.int(40..=150) } / indices;
        let settings = json!({
            "number_of_shards": shards,
            "number_of_replicas": 0,
            "similarity": {"default": {"type": "LegacyBM25"}},
            "analysis": analysis::settings(dice),
        });
        let lacking = dice.choose(fields.iter().filter(|it| indices > 1 && it.may_be_unmapped()).map(|it| it.name));
        let indices = (0..indices).map(|n| {
            let fields: Vec<_> = fields.iter().filter(|field| n < 2 || lacking != Some(field.name)).collect();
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
        Self { name, indices: indices.collect(), fields, churned, merged, lacking }
    }

    /// Whether old documents count in statistics. Each server drops them when it likes, so scores do not compare.
    pub(crate) fn has_leftovers(&self) -> bool {
        self.churned && !self.merged
    }

    pub(crate) fn has_several_shards(&self) -> bool {
        self.indices.len() > 1 || self.indices[0].is_routed()
    }

    pub(crate) fn named(&self, name: String) -> Self {
        Self { name, ..self.clone() }
    }

    /// The same documents in one shard, under a name that the requests to `self` do not reach.
    pub(crate) fn in_one_shard(&self) -> Self {
        let mut index = self.indices[0].clone();
        index.settings["number_of_shards"] = 1.into();
        index.batches = self.indices.iter().flat_map(|index| index.batches.clone()).collect();
        Self { indices: vec![index], ..self.named(format!("{}.whole", self.name)) }
    }

    pub(crate) fn loading(&self, server: Server) -> Vec<Call> {
        let mut calls = Vec::new();
        for (n, index) in self.indices.iter().enumerate() {
            let mut call = |method, path, body: &str| calls.push(Call { method, path, body: body.to_owned() });
            let name = format!("/{}-{n}", self.name);
            // OpenSearch keeps old documents through a merge, for a replica that may yet come. In a clone it does not.
            let is_cloned = server == Server::OpenSearch && self.churned && self.merged;
            let first = if is_cloned { format!("{name}.first") } else { name.clone() };
            call("PUT", first.clone(), &index.definition(server).to_string());
            for batch in index.batches.iter().filter(|batch| !batch.is_empty()) {
                call("POST", format!("{first}/_bulk?refresh=true"), &index.bulk(batch));
            }
            if is_cloned {
                call("PUT", format!("{first}/_block/write"), "");
                call("POST", format!("{first}/_clone{name}"), r#"{"settings": {"number_of_replicas": 0}}"#);
                call("DELETE", first, "");
            }
            if self.merged {
                call("POST", format!("{name}/_forcemerge?max_num_segments=1"), "");
                call("POST", format!("{name}/_refresh"), "");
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
        let keep = |object: &mut Value| retain_keys(object, |key| words.contains(&key));
        let mut world = self.clone();
        for Index { settings, properties, batches } in &mut world.indices {
            keep(properties);
            batches.iter_mut().flatten().flat_map(|(_, document)| document).for_each(keep);
            if !format!("{properties}{request}").contains("own_") {
                retain_keys(settings, |key| key != "analysis");
            }
        }
        world
    }
}

impl Index {
    fn is_routed(&self) -> bool {
        self.settings["number_of_shards"] != 1
    }

    fn definition(&self, server: Server) -> Value {
        let mut properties = self.properties.clone();
        if server == Server::OpenSearch {
            score_keywords(&mut properties);
        }
        json!({"settings": self.settings, "mappings": {"properties": properties}})
    }

    fn bulk(&self, batch: &[(i64, Option<Value>)]) -> String {
        let lines = batch.iter().map(|(id, document)| {
            let mut address = json!({"_id": id.to_string()});
            if self.is_routed() {
                address["routing"] = ROUTING[*id as usize % ROUTING.len()].into();
            }
            match document {
                Some(document) => format!("{}\n{document}\n", json!({"index": address})),
                None => format!("{}\n", json!({"delete": address})),
            }
        });
        lines.collect()
    }
}

/// Has OpenSearch 3 score keywords by BM25, as Elasticsearch does.
fn score_keywords(json: &mut Value) {
    if json.get("type").is_some_and(|kind| kind == "keyword") {
        json["use_similarity"] = true.into();
    }
    json.as_object_mut().into_iter().flat_map(Map::values_mut).for_each(score_keywords);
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
