use kube::ResourceExt;
use kubernetes::{DeletionPolicy, SearchCluster, SearchIndex, SearchIndexStatus};
use model::Status;
use serde_json::{Value, json};

use super::claims::{self, GRACE};
use super::contents::{Change, Contents, Kind, Owned, Part};
use super::ledger::Ledger;
use super::observe::Facts;
use super::plan::{self, Live, LiveIndex, Outcome, Step};
use super::status;

/// An API server, and a cluster that takes every request and gives each part back in other words.
struct World {
    facts: Facts,
    ledger: Ledger,
    live: Live,
    ids: u32,
}

fn edit(contents: &mut Contents, change: &Change) {
    match change.clone() {
        Change::Settings(values) => values.into_iter().for_each(|(name, value)| match value {
            Some(value) => drop(contents.settings.insert(name, value)),
            None => drop(contents.settings.remove(&name)),
        }),
        Change::Put(part, mut body) => {
            body["filled_in"] = true.into();
            contents.parts.insert(part, body);
        }
        Change::Remove(part) => drop(contents.parts.remove(&part)),
    }
}

impl World {
    fn new() -> Self {
        let cluster = SearchCluster::new("logs", serde_json::from_value(json!({"nodes": 1})).unwrap());
        let facts = Facts { now_ms: 0, cluster, indices: Vec::new(), era: Some("first".to_owned()) };
        Self { facts, ledger: Ledger::default(), live: Live::default(), ids: 0 }
    }

    /// With the index `books`, which is to be deleted with its resource.
    fn with_deletable_index() -> Self {
        let mut world = Self::new();
        world.apply("books", json!({"deletionPolicy": "Delete"}));
        world.settle();
        world
    }

    fn declare(&mut self, declarations: Value) {
        self.facts.cluster.spec.declarations = serde_json::from_value(declarations).unwrap();
    }

    fn apply(&mut self, name: &str, mut spec: Value) {
        spec["cluster"] = "logs".into();
        let mut index = SearchIndex::new(name, serde_json::from_value(spec).unwrap());
        match self.facts.indices.iter_mut().find(|it| it.name_any() == name) {
            Some(existing) => existing.spec = index.spec,
            None => {
                self.ids += 1;
                index.metadata.uid = Some(self.ids.to_string());
                self.facts.indices.push(index);
            }
        }
    }

    fn delete(&mut self, name: &str) {
        self.facts.indices.retain(|index| index.name_any() != name);
    }

    fn create(&mut self, name: &str) -> &mut LiveIndex {
        self.ids += 1;
        let index = LiveIndex { uuid: self.ids.to_string(), health: Some(Status::Green), ..LiveIndex::default() };
        self.live.indices.entry(name.to_owned()).insert_entry(index).into_mut()
    }

    fn pass(&mut self) -> Vec<Step> {
        claims::revise(&mut self.ledger, &self.facts);
        let steps = plan::plan(&self.facts, &self.ledger, &self.live);
        steps.iter().for_each(|step| self.take(step));
        let outcome = Outcome { done: steps.clone(), failed: Vec::new(), live: self.live.clone() };
        plan::record(&mut self.ledger, &self.facts, &outcome);
        let outcome = Ok(outcome);
        let statuses: Vec<_> =
            self.facts.indices.iter().map(|it| status::of_index(it, &self.facts, &self.ledger, &outcome)).collect();
        self.facts.indices.iter_mut().zip(statuses).for_each(|(index, status)| index.status = Some(status));
        steps
    }

    fn take(&mut self, step: &Step) {
        match step {
            Step::Change(None, change) => edit(&mut self.live.cluster, change),
            Step::Change(Some(index), change) => edit(&mut self.live.indices.get_mut(index).unwrap().contents, change),
            Step::Create { index, .. } => {
                let owner = self.facts.indices.iter().find(|it| self.ledger.indices[index].is_of(it)).unwrap();
                let changes = Contents::of_index(&owner.spec).changes(&Contents::default(), &Owned::default());
                let contents = &mut self.create(index).contents;
                changes.iter().for_each(|change| edit(contents, change));
            }
            Step::Delete { index, .. } => drop(self.live.indices.remove(index)),
        }
    }

    /// Passes until every wait is over, and returns their steps in words. One more pass must then write nothing.
    fn settle(&mut self) -> Vec<String> {
        let mut steps = Vec::new();
        for _ in 0..3 {
            steps.extend(self.pass().iter().map(Step::to_string));
            self.facts.now_ms += GRACE.as_millis() as u64;
        }
        let before = json!([self.ledger, self.facts.indices]);
        assert_eq!(self.pass(), []);
        assert_eq!(json!([self.ledger, self.facts.indices]), before);
        steps
    }

    fn pass_at(&mut self, now_ms: u64) {
        self.facts.now_ms = now_ms;
        self.pass();
    }

    fn status(&self, name: &str) -> &SearchIndexStatus {
        self.facts.indices.iter().find(|index| index.name_any() == name).unwrap().status.as_ref().unwrap()
    }

    fn reason(&self, name: &str) -> &str {
        &self.status(name).conditions[0].reason
    }
}

fn template(name: &str) -> Part {
    Part(Kind::IndexTemplate, name.to_owned())
}

#[test]
fn parts_are_written_before_what_may_refer_to_them_and_removed_after() {
    let mut world = World::new();
    world.apply("books", json!({}));
    world
        .declare(json!({"indexTemplates": {"a": {}}, "componentTemplates": {"b": {}}, "lifecyclePolicies": {"c": {}}}));
    let [policy, component, template] = ["lifecycle policy c", "component template b", "index template a"];
    let written = [policy, component, template].map(|part| format!("write the {part}"));
    assert_eq!(world.settle(), [&written[..], &["create the index books".to_owned()]].concat());

    world.declare(json!({}));
    assert_eq!(world.settle(), [template, component, policy].map(|part| format!("remove the {part}")));
}

#[test]
fn only_what_was_declared_is_mended_or_removed() {
    let mut world = World::new();
    world.live.cluster.settings.insert("theirs".into(), "1".into());
    world.live.cluster.parts.insert(template("theirs"), json!({}));
    let theirs = world.live.cluster.clone();
    world.declare(json!({"settings": {"search": {"max_buckets": 5}}, "indexTemplates": {"ours": {"priority": 1}}}));
    world.settle();
    let declared = world.live.cluster.clone();
    assert_eq!(declared.settings["search.max_buckets"], "5");

    world.live.cluster.settings.insert("search.max_buckets".into(), "6".into());
    world.live.cluster.parts.get_mut(&template("ours")).unwrap()["version"] = 2.into();
    assert_eq!((world.settle().len(), &world.live.cluster), (2, &declared));

    world.declare(json!({}));
    assert_eq!((world.settle().len(), &world.live.cluster), (2, &theirs));

    // The names are free again.
    world.live.cluster = declared;
    assert!(world.settle().is_empty());
}

#[test]
fn an_index_follows_its_spec_but_keeps_what_cannot_be_taken_back() {
    let mut world = World::new();
    let mappings = json!({"properties": {"title": {"type": "text"}}});
    let settings = json!({"number_of_shards": 2, "index": {"refresh_interval": "5s"}});
    world.apply("books", json!({"settings": settings, "mappings": mappings, "aliases": {"shelf": {}}}));
    assert_eq!(world.settle(), ["create the index books"]);

    let parts = &mut world.live.indices.get_mut("books").unwrap().contents.parts;
    parts.get_mut(&Part::MAPPING).unwrap()["properties"]["dynamic"] = json!({"type": "long"});
    assert!(world.settle().is_empty());

    world.apply("books", json!({}));
    assert_eq!(world.settle(), ["change the settings", "remove the alias shelf"]);
    assert!(world.live.indices["books"].contents.settings.keys().eq(["index.number_of_shards"]));
}

#[test]
fn figures_alone_change_a_status_only_now_and_then() {
    let mut world = World::new();
    world.apply("books", json!({}));
    world.pass();
    let found = world.live.indices.get_mut("books").unwrap();
    (found.documents, found.bytes) = (Some(7), Some(12 << 20));
    world.pass_at(24_000);
    assert_eq!(world.status("books").documents, None);
    world.pass_at(25_000);
    assert_eq!((world.status("books").documents, world.status("books").size.as_deref()), (Some(7), Some("12Mi")));

    world.live.indices.get_mut("books").unwrap().health = Some(Status::Red);
    world.pass();
    assert_eq!(world.reason("books"), "Red");
}

#[test]
fn an_index_goes_with_its_resource_only_if_that_says_so() {
    let mut world = World::with_deletable_index();
    world.apply("kept", json!({}));
    world.settle();
    world.facts.indices.clear();
    assert_eq!(world.pass(), []);
    assert_eq!(world.settle(), ["delete the index books"]);
    assert_eq!(world.ledger, Ledger::default());
}

#[test]
fn every_doubt_keeps_the_data() {
    type Cause = fn(&mut World);
    let doubts: [(&str, Cause); 6] = [
        ("the namespace or the definition is being deleted", |world| {
            let era = world.facts.era.take();
            world.pass();
            world.facts.era = era;
        }),
        ("the ledger comes from a backup", |world| world.facts.era = Some("second".to_owned())),
        ("the resource is replaced", |world| {
            world.pass();
            world.apply("books", json!({"deletionPolicy": "Delete"}));
        }),
        ("another resource names the index", |world| world.apply("twin", json!({"indexName": "books"}))),
        ("the resource comes back with Retain, and goes again", |world| {
            world.apply("books", json!({}));
            world.pass();
            world.delete("books");
        }),
        ("another index has taken its name", |world| _ = world.create("books")),
    ];
    for (doubt, cause) in doubts {
        let mut world = World::with_deletable_index();
        world.delete("books");
        cause(&mut world);
        assert_eq!(world.settle(), [""; 0], "{doubt}");
    }
}

#[test]
fn the_ledger_holds_a_wish_to_delete_only_while_the_status_shows_it() {
    let mut world = World::new();
    let mut expect = |policy: &str, shown, is_held: bool, reason: &str| {
        world.apply("books", json!({"deletionPolicy": policy}));
        world.pass();
        let held = world.ledger.indices["books"].deletes_in.is_some();
        assert_eq!((world.status("books").deletion_policy, held, world.reason("books")), (shown, is_held, reason));
    };
    expect("Delete", DeletionPolicy::Delete, false, "Pending");
    expect("Delete", DeletionPolicy::Delete, true, "Applied");
    expect("Retain", DeletionPolicy::Retain, false, "Applied");
}

#[test]
fn the_second_resource_of_an_index_changes_nothing() {
    let mut world = World::new();
    world.apply("books", json!({}));
    world.settle();
    world.apply("a-twin", json!({"indexName": "books", "deletionPolicy": "Delete", "aliases": {"shelf": {}}}));
    assert!(world.settle().is_empty());
    assert_eq!((world.reason("books"), world.reason("a-twin")), ("Applied", "Conflict"));

    world.delete("a-twin");
    assert!(world.settle().is_empty());
}
