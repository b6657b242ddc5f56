//! `import --from`, which copies indices from one cluster to another.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::gateway::serve;
use super::{Run, command, contents, everything, hits, import, run, sorted, url};
use crate::harness::{Node, wait_until};

fn copying(from: &str, to: &str, indices: &str) -> Command {
    let mut command = command(&["import", "--from", from, "--url", to, "--index", indices]);
    command.args(["--slice-size", "40", "--page-size", "15"]);
    command
}

fn copy(from: &Node, to: &Node, indices: &str) -> Run {
    run(&mut copying(&url(from), &url(to), indices), b"")
}

#[test]
fn the_indices_of_a_pattern_arrive_with_their_mappings_settings_and_aliases() {
    let (from, to) = (Node::start(), Node::start());
    let mappings = json!({"_meta": {"owner": "kiln"}, "properties": {"t": {"type": "text", "analyzer": "plain"}}});
    let analysis = json!({"analyzer": {"plain": {"tokenizer": "standard", "filter": ["asciifolding"]}}});
    let aliases = json!({"first": {"filter": {"term": {"n": 1}}}});
    let settings = json!({"number_of_shards": 3, "max_result_window": 5000, "analysis": analysis});
    from.put("/pots-1", json!({"settings": settings, "mappings": mappings, "aliases": aliases})).ok();
    from.create_index("pots-empty", 1, 0);
    import(&url(&from), "pots-1", &[], hits(200)).ok();
    import(&url(&from), "jars", &[], hits(1)).ok();

    let summary = copy(&from, &to, "pots-*").ok();
    assert!(
        summary.contains("pots-1: copied 200 documents") && summary.contains("both clusters count 200"),
        "{summary}"
    );
    assert_eq!(contents(&to, "pots-1"), sorted(&hits(200)));
    assert_eq!(to.count("pots-1", json!({"match": {"t": "topfe"}})), 200);
    for part in ["_mapping", "_alias", "_settings/index.number_of_shards,index.max_result_window"] {
        assert_eq!(to.get(&format!("/{part}")).ok(), from.get(&format!("/pots-*/{part}")).ok());
    }

    assert!(copy(&from, &to, "pots-1").ok().contains("nothing was copied"));
    to.load("jars", [("own", json!({})), ("other", json!({}))]);
    copy(&from, &to, "jars").fails_with("it exists with 2 documents, and the original has 1");
    assert_eq!(to.count("jars", everything()), 2);
    copy(&from, &to, "urns-*").fails_with("matches [urns-*]");
}

#[test]
fn a_copy_that_is_killed_resumes_without_the_slices_that_it_had_finished() {
    let (from, to) = (Node::start(), Node::start());
    import(&url(&from), "pots", &[], hits(400)).ok();
    let (client, bulks) = (to.client(), Arc::new(AtomicUsize::new(0)));
    let counted = bulks.clone();
    let failing = serve(move |request| {
        let is_cut = request.path.contains("/_bulk") && counted.fetch_add(1, Ordering::Relaxed) >= 14;
        (!is_cut).then(|| request.pass_to(&client))
    });
    let mut first = copying(&url(&from), &failing, "pots").args(["--workers", "1"]).spawn().unwrap();
    wait_until("the copy is stuck", || bulks.load(Ordering::Relaxed) > 14);
    first.kill().unwrap();
    first.wait().unwrap();
    to.refresh("pots");
    let held = to.count("pots", everything());

    let summary = copy(&from, &to, "pots").ok();
    let copied: usize = summary.split(' ').nth(2).unwrap().parse().unwrap();
    assert!(held > 100 && (400 - held..400 - held + 60).contains(&copied), "{held} were there: {summary}");
    assert_eq!(contents(&to, "pots"), sorted(&hits(400)));
    assert_eq!(to.get("/pots/_mapping").ok(), from.get("/pots/_mapping").ok());
}

#[test]
fn refused_documents_are_named_and_are_copied_once_they_fit() {
    let (from, to) = (Node::start(), Node::start());
    from.load("pots", [("plain", json!({"n": 1})), ("odd", json!({"glaze": "ash"}))]);
    to.put("/pots", json!({"mappings": {"dynamic": "strict", "properties": {"n": {"type": "byte"}}}})).ok();
    copy(&from, &to, "pots").fails_with("document \"odd\": ");
    to.put("/pots/_mapping", json!({"dynamic": true})).ok();
    copy(&from, &to, "pots").ok();
    assert_eq!(contents(&to, "pots"), contents(&from, "pots"));
}

#[test]
fn counts_that_differ_fail_the_copy_and_the_next_one_reads_everything() {
    let (from, to) = (Node::start(), Node::start());
    import(&url(&from), "pots", &[], hits(10)).ok();
    let (source, target) = (from.client(), to.client());
    let writing = serve(move |request| {
        if request.path.contains("/_bulk") {
            source.load("pots", [("late", json!({}))]);
        }
        Some(request.pass_to(&target))
    });
    run(&mut copying(&url(&from), &writing, "pots"), b"").fails_with("it has 10 documents, and the original has 11");
    assert!(copy(&from, &to, "pots").ok().contains("copied 11 documents"));
}

#[test]
fn an_index_that_keeps_part_of_its_sources_is_copied_only_on_request() {
    let (from, to) = (Node::start(), Node::start());
    from.put("/pots", json!({"mappings": {"_source": {"excludes": ["glaze"]}}})).ok();
    from.load("pots", [("plain", json!({"n": 1, "glaze": "ash"}))]);
    copy(&from, &to, "pots").fails_with("leaves fields out of _source");
    to.create_index("pots", 1, 0);
    assert!(copy(&from, &to, "pots").ok().contains("copied 1 documents"));
}
