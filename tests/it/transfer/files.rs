//! Importing from files and exporting to them.

use std::fs;
use std::io::Read;

use flate2::read::MultiGzDecoder;
use serde_json::json;

use super::{command, contents, everything, export, hits, import, run, sorted, url};
use crate::harness::Node;

#[test]
fn an_export_gives_back_what_was_imported_byte_for_byte() {
    let node = Node::start();
    node.create_index("pots", 3, 0);
    let summary = import(&url(&node), "pots", &["--bulk-size", "4kb"], hits(500)).ok();
    assert!(summary.starts_with("Imported 500 documents into pots") && summary.ends_with("0 refused.\n"), "{summary}");
    assert_eq!(node.get("/pots/_doc/pot%20%223%22?routing=r3").ok()["_source"]["n"], 3);
    assert_eq!(sorted(&export(&url(&node), "pots", &["--page-size", "30"]).ok()), sorted(&hits(500)));
    assert_eq!(export(&url(&node), "pots", &["--query", r#"{"range":{"n":{"lt":1}}}"#]).ok(), hits(1));
}

#[test]
fn gzip_goes_out_and_comes_in_and_a_file_that_is_cut_short_fails() {
    let (node, directory) = (Node::start(), tempfile::tempdir().unwrap());
    let file = directory.path().join("pots.ndjson.gz");
    let name = file.to_str().unwrap();
    import(&url(&node), "pots", &[], hits(300)).ok();
    export(&url(&node), "pots", &["--page-size", "50", "--output", name]).ok();
    export(&url(&node), "lost", &["--output", name]).fails_with("no such index [lost]");
    export(&url(&node), "lost-*", &["--output", name]).fails_with("matches [lost-*]");

    let (packed, mut text) = (fs::read(&file).unwrap(), String::new());
    MultiGzDecoder::new(&packed[..]).read_to_string(&mut text).unwrap();
    assert_eq!(sorted(&text), sorted(&hits(300)));
    run(&mut command(&["import", "--url", &url(&node), "--index", "jars", name]), b"").ok();
    assert_eq!(contents(&node, "jars"), sorted(&text));
    import(&url(&node), "urns", &[], &packed[..packed.len() - 20]).fails_with("the import is incomplete");

    let nothing = export(&url(&node), "pots", &["--gzip", "--query", r#"{"match_none":{}}"#]);
    assert_eq!(MultiGzDecoder::new(&nothing.stdout[..]).read_to_string(&mut text).unwrap(), 0);
}

#[test]
fn a_source_of_several_lines_is_exported_on_one_with_the_index_that_a_pattern_found() {
    let node = Node::start();
    node.send("PUT", "/pots/_doc/1", "{\r\n\"t\":\"a\\nb\"\n}").ok();
    assert_eq!(contents(&node, "po*"), [r#"{"_index":"pots","_id":"1","_source":{  "t":"a\nb" }}"#]);
}

#[test]
fn the_last_line_for_an_id_wins_whatever_the_workers_do() {
    let node = Node::start();
    let line = |n: usize| json!({"_id": (n % 7).to_string(), "_source": {"n": n}}).to_string() + "\n";
    import(&url(&node), "pots", &["--workers", "8", "--bulk-size", "200b"], String::from_iter((0..280).map(line))).ok();
    assert_eq!(contents(&node, "pots"), sorted(&String::from_iter((273..280).map(line))));
}

#[test]
fn every_refused_line_is_named_and_the_others_are_imported() {
    let node = Node::start();
    node.put("/pots", json!({"mappings": {"properties": {"n": {"type": "long"}}}})).ok();
    let file =
        "\u{feff}{\"n\":1}\r\n\r\n{\"n\":\"many\"}\r\n{\"n\":\r\n".to_owned() + &"?\n".repeat(1100) + "{\"n\":2}";
    let outcome = import(&url(&node), "pots", &[], file);
    outcome.fails_with("also refused: lines 1003-1104\n");
    let lines: Vec<_> = outcome.stderr.lines().collect();
    assert!(lines[0].starts_with("line 3: ") && lines[0].contains("[n]"), "{}", lines[0]);
    assert!(lines[1].starts_with("line 4: it is not valid JSON"), "{}", lines[1]);
    assert!(outcome.text().starts_with("Imported 2 documents") && outcome.text().ends_with("1102 refused.\n"));
    assert_eq!(node.count("pots", everything()), 2);

    import(&url(&node), "Pots", &[], hits(3)).fails_with("cannot write to [Pots]");
}
