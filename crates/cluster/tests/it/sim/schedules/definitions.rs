//! Templates, pipelines and policies in the state.

use model::{Key, Kind, Section, State};
use serde_json::json;

use super::{Setup, World, pass_seconds, play};

async fn put(world: &World, host: usize, name: &'static str, value: u32) {
    let define = move |node: std::sync::Arc<ostraca_cluster::Cluster>| async move {
        node.define(Section::Pipeline, name, &json!(value), |_| Ok(())).await
    };
    assert!(world.on(host, define).await.unwrap());
}

/// The version and the value of a name.
fn value(state: &State, name: &str) -> Option<(u64, String)> {
    state.definition(Section::Pipeline, name).map(|it| (it.version, it.json.to_owned()))
}

fn stored_values(world: &World) -> usize {
    world.store.lock().list().iter().filter(|record| matches!(record.key, Key::Definition(_))).count()
}

#[test]
fn every_node_has_a_change_when_it_returns_and_old_values_are_swept_up() {
    play(Setup::TWO_COPIES, async |world| {
        for (host, put_value, version) in [(0, 7, 1), (1, 7, 1), (1, 8, 2)] {
            put(world, host, "p", put_value).await;
            assert!(world.is_agreed(|state| value(state, "p") == Some((version, put_value.to_string()))));
        }
        put(world, 0, "q", 1).await;
        let delete = |host, allowed: bool| {
            world.on(host, move |node| async move {
                let check = |after: &State| match value(after, "q") {
                    None if allowed => Ok(()),
                    _ => Err(Kind::IllegalArgument.because("it is in use")),
                };
                node.undefine(Section::Pipeline, &["q".to_owned()], check).await
            })
        };
        assert!(delete(1, false).await.is_err() && world.is_agreed(|state| value(state, "q").is_some()));
        assert!(delete(1, true).await.unwrap() && world.is_agreed(|state| value(state, "q").is_none()));

        assert_eq!(stored_values(world), 3);
        pass_seconds(310).await;
        assert_eq!(stored_values(world), 1);
        assert!(world.is_agreed(|state| state.definition_records().count() == 1 && value(state, "p").is_some()));
    });
}

#[test]
fn definitions_that_the_store_loses_are_written_back() {
    for is_emptied in [true, false] {
        play(Setup::TWO_COPIES, async |world| {
            put(world, 0, "p", 7).await;
            let backup = if is_emptied { Vec::new() } else { world.store.lock().list() };
            put(world, 1, "p", 8).await;
            world.store.lock().restore(backup);
            pass_seconds(20).await;
            let stored = world.store.lock().state().unwrap();
            assert_eq!(value(&stored, "p"), Some((2, "8".to_owned())));
        });
    }
}
