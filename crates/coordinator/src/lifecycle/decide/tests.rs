//! Decisions on a state that the tests change as a runner and its users would.

use std::collections::BTreeSet;

use model::settings::flatten;
use model::{Alias, Catalog, ClusterId, ClusterRecord, DefinitionId, IndexDefaults, IndexId, Key, Record, Retention};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

/// The alias or stream that takes the writes.
const TARGET: &str = "pots";

struct World {
    state: State,
    now_ms: u64,
    /// Of each new index.
    settings: Value,
    ids: std::ops::RangeFrom<u128>,
}

impl World {
    fn new(is_stream: bool, phases: &Value) -> Self {
        let state = State::new(ClusterRecord::new(ClusterId(1), "test", IndexDefaults::ALONE));
        let settings = json!({"lifecycle": {"name": "p", "rollover_alias": TARGET}});
        let mut world = Self { state, now_ms: 1000, settings, ids: 1.. };
        world.set_policy(phases);
        let first = world.create();
        world.edit(|catalog| match is_stream {
            true => catalog.add_stream(TARGET, Stream::new(first, 1)).unwrap(),
            false => {
                catalog.set_alias(TARGET, &first, Alias { is_write_index: Some(true), ..Alias::default() }).unwrap()
            }
        });
        world
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Catalog)) {
        let mut catalog = Catalog::clone(&self.state.catalog);
        edit(&mut catalog);
        self.state.set_catalog(catalog);
    }

    fn put(&mut self, index: &IndexRecord) {
        let key = Key::Index(index.id);
        self.state.apply(&Record::encode(key, self.state.counter(key) + 1, index).unwrap()).unwrap();
    }

    fn set_policy(&mut self, phases: &Value) {
        let id = DefinitionId(self.ids.next().unwrap());
        self.state.apply(&Record::encode(Key::Definition(id), 1, &json!({"phases": phases})).unwrap()).unwrap();
        self.edit(|catalog| catalog.define(Section::Policy, "p", id, 0));
    }

    fn create(&mut self) -> String {
        let id = IndexId(self.ids.next().unwrap());
        let name = format!("{TARGET}-{:06}", id.0);
        let settings = IndexSettings::new(IndexDefaults::ALONE, &flatten(&self.settings).unwrap()).unwrap();
        self.put(&IndexRecord::new(id, &name, settings, self.now_ms));
        self.edit(|catalog| catalog.add(&name, id).unwrap());
        name
    }

    fn written(&self) -> IndexId {
        self.state.write_index(TARGET).unwrap().unwrap().index.id
    }

    fn roll_over(&mut self) {
        let (old, new, now_ms) = (self.written(), self.create(), self.now_ms);
        self.edit(|catalog| catalog.roll_over(TARGET, old, &new, now_ms).unwrap());
    }

    fn configure(&mut self, id: IndexId, settings: Value) {
        let mut index = IndexRecord::clone(self.state.index(id).unwrap());
        index.configure(IndexDefaults::ALONE, &flatten(&settings).unwrap()).unwrap();
        self.put(&index);
    }

    fn next(&self, id: IndexId) -> Next {
        Scene::new(&self.state).position(self.state.index(id).unwrap(), self.now_ms).unwrap().next
    }

    /// Takes the step that is due for an index, if there is one. Every rollover finds its conditions met.
    fn step(&mut self, id: IndexId) -> Option<Step> {
        let mut index = IndexRecord::clone(self.state.index(id)?);
        let step = Scene::new(&self.state).due(&index, self.now_ms)?;
        match step.action.work {
            Work::Rollover(_) => {
                assert_eq!((self.written(), step.writer.as_deref()), (id, Some(TARGET)));
                self.roll_over();
            }
            Work::Delete => self.edit(|catalog| catalog.remove(id)),
            _ => {
                index.note_done(step.phase, step.action.name, self.now_ms);
                self.put(&index);
            }
        }
        Some(step)
    }

    /// The names of the steps that an index takes once this many seconds have passed.
    fn after(&mut self, seconds: u64, id: IndexId) -> Vec<&'static str> {
        self.now_ms += seconds * 1000;
        std::iter::from_fn(|| self.step(id)).map(|step| step.action.name).take(20).collect()
    }
}

const NOTHING: [&str; 0] = [];

fn usual() -> Value {
    json!({
        "hot": {"min_age": "5s", "actions": {"rollover": {"max_docs": 1}, "readonly": {}}},
        "warm": {"min_age": "10s", "actions": {"forcemerge": {"max_num_segments": 1}}},
        "delete": {"min_age": "20s", "actions": {"delete": {}}},
    })
}

#[test]
fn age_counts_from_creation_until_the_rollover_and_then_from_that() {
    let mut world = World::new(false, &usual());
    let first = world.written();
    assert_eq!(world.after(4, first), NOTHING);
    assert_eq!(world.after(100, first), ["rollover", "readonly"]);
    assert_eq!(world.after(9, first), NOTHING);
    assert_eq!(world.after(1, first), ["migrate", "forcemerge"]);
    assert_eq!(world.after(9, first), NOTHING);
    assert_eq!(world.after(1, first), ["delete"]);
}

#[test]
fn age_counts_from_an_origination_date_before_and_after_the_rollover() {
    let mut world = World::new(true, &usual());
    let first = world.written();
    world.configure(first, json!({"lifecycle.origination_date": 0}));
    assert_eq!(world.after(10, first), ["rollover", "readonly", "migrate", "forcemerge"]);
    assert_eq!(world.after(9, first), ["delete"]);
}

#[test]
fn a_write_index_waits_for_a_rollover_that_its_policy_lacks() {
    for is_stream in [false, true] {
        let mut world = World::new(is_stream, &json!({"delete": {"min_age": "1s", "actions": {"delete": {}}}}));
        let first = world.written();
        assert_eq!(world.after(100, first), NOTHING);
        assert_eq!(world.next(first), Next::Held("delete", TARGET.into()));
        world.roll_over();
        assert_eq!(world.after(0, first), NOTHING);
        assert_eq!(world.after(1, first), ["delete"]);
    }
}

#[test]
fn an_index_that_cannot_roll_over_stays_until_its_indexing_is_complete() {
    let mut world = World::new(false, &usual());
    let name = world.create();
    let stray = world.state.catalog.indices[&name];
    assert_eq!(world.after(100, stray), NOTHING);
    assert!(matches!(world.next(stray), Next::Stuck { reason, .. } if reason.contains("not the write index")));
    world.configure(stray, json!({"lifecycle.indexing_complete": true}));
    assert_eq!(world.after(0, stray), ["readonly", "migrate", "forcemerge", "delete"]);
}

#[test]
fn retention_yields_to_a_policy_unless_the_index_prefers_it_and_is_never_stopped() {
    let mut world = World::new(true, &json!({}));
    let first = world.written();
    world.edit(|catalog| {
        catalog.stream_mut(TARGET).unwrap().retention = Retention::new(true, Some("7s".into())).ok();
        catalog.policies_stopped = true;
    });
    assert_eq!(world.after(100, first), NOTHING);
    world.configure(first, json!({"lifecycle.prefer_ilm": false}));
    assert_eq!(world.after(0, first), ["rollover"]);
    assert_eq!(world.after(6, first), NOTHING);
    assert_eq!(world.after(1, first), ["delete"]);
}

#[derive(Clone, Debug)]
enum Event {
    Wait(u64),
    Step(prop::sample::Index),
    RollOver,
    SetPolicy(Value),
    Stop(bool),
}

fn any_policy() -> impl Strategy<Value = Value> {
    (any::<[bool; 6]>(), [0..4u64, 0..4, 0..4]).prop_map(|(has, gaps)| {
        let age = |phases: usize| format!("{}s", gaps[..phases].iter().sum::<u64>());
        let mut phases = json!({"hot": {"min_age": age(1), "actions": {}}, "warm": {"min_age": age(2), "actions": {}}});
        let actions = [
            ("hot", "rollover", json!({"max_docs": 1})),
            ("hot", "set_priority", json!({"priority": 1})),
            ("warm", "readonly", json!({})),
            ("warm", "forcemerge", json!({"max_num_segments": 1})),
            ("warm", "allocate", json!({"number_of_replicas": 0})),
            ("delete", "delete", json!({})),
        ];
        for ((phase, action, options), _) in actions.into_iter().zip(has).filter(|(_, has)| *has) {
            phases[phase]["actions"][action] = options;
        }
        phases["delete"]["min_age"] = age(3).into();
        phases
    })
}

fn any_event() -> impl Strategy<Value = Event> {
    prop_oneof![
        4 => (0..4000u64).prop_map(Event::Wait),
        16 => any::<prop::sample::Index>().prop_map(Event::Step),
        1 => Just(Event::RollOver),
        1 => any_policy().prop_map(Event::SetPolicy),
        1 => prop::bool::weighted(0.3).prop_map(Event::Stop),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn each_step_comes_once_and_in_order_and_no_write_is_cut_short(
        is_stream: bool,
        mut phases in any_policy(),
        events in prop::collection::vec(any_event(), 0..80),
    ) {
        let mut world = World::new(is_stream, &phases);
        let (mut taken, mut last_written) = (BTreeSet::new(), BTreeMap::new());
        for event in events {
            let written = world.written();
            last_written.insert(written, world.now_ms);
            match event {
                Event::Wait(ms) => world.now_ms += ms,
                Event::RollOver => world.roll_over(),
                Event::Stop(is_stopped) => world.edit(|catalog| catalog.policies_stopped = is_stopped),
                Event::SetPolicy(next) => {
                    world.set_policy(&next);
                    phases = next;
                }
                Event::Step(choice) => {
                    let id = *choice.get(&Vec::from_iter(world.state.catalog.indices.values().copied()));
                    let Some(Step { phase, action, .. }) = world.step(id) else { continue };
                    prop_assert!(!world.state.catalog.policies_stopped);
                    prop_assert!(taken.iter().all(|&(other, earlier, _)| other != id || earlier <= phase));
                    prop_assert!(taken.insert((id, phase, action.name)));
                    prop_assert!(id != written || !["readonly", "forcemerge", "delete"].contains(&action.name));
                    if action.work == Work::Delete {
                        let min_age = model::units::parse_time("", phases["delete"]["min_age"].as_str().unwrap());
                        prop_assert!(u128::from(world.now_ms - last_written[&id]) >= min_age.unwrap().unwrap().as_millis());
                    }
                }
            }
        }

        // In the end every index but the one that is written has come to rest, or is gone if its policy deletes.
        world.edit(|catalog| catalog.policies_stopped = false);
        let old: Vec<_> = world.state.catalog.indices.values().copied().filter(|&id| id != world.written()).collect();
        for id in old {
            world.after(60, id);
            prop_assert_eq!(world.state.index(id).is_none(), phases["delete"]["actions"]["delete"].is_object());
            prop_assert!(world.state.index(id).is_none() || world.next(id) == Next::Rest);
        }
    }
}
