//! The example data loads, and can be searched, paged through and aggregated, also as the README says.

use std::process::Command;

use serde_json::{Deserializer, Value, json};

use crate::harness::{Node, hits, ids};

const BOOKS: &str = include_str!("../../examples/books.ndjson");
const README: &str = include_str!("../../README.md");

fn node_with_books() -> Node {
    let node = Node::start();
    assert_eq!(node.send("POST", "/books/_bulk?refresh=true", BOOKS).ok()["errors"], false);
    node
}

#[test]
fn books_are_found_by_the_words_of_their_titles() {
    let found = node_with_books().search("books", json!({"query": {"match": {"title": "war"}}}));
    assert_eq!(ids(hits(&found)), ["war-and-peace", "war-of-the-worlds"]);
}

#[test]
fn paging_by_year_gives_every_book_once() {
    let node = node_with_books();
    let search = json!({"size": 5, "sort": ["year", "_id"]});
    let scrolled = node.finish_scroll(node.open_scroll("books", search.clone()).ok());
    assert_eq!(scrolled.len(), BOOKS.lines().count() / 2);
    assert!(scrolled.is_sorted_by(|a, b| {
        (a["_source"]["year"].as_u64(), a["_id"].as_str()) < (b["_source"]["year"].as_u64(), b["_id"].as_str())
    }));
    assert_eq!(ids(&node.search_to_the_end("books", search)), ids(&scrolled));
}

#[test]
fn books_are_counted_by_language() {
    let languages = json!({"terms": {"field": "language.keyword", "size": 2}});
    let reply = node_with_books().search("books", json!({"size": 0, "aggs": {"languages": languages}}));
    let expected = json!([{"key": "English", "doc_count": 22}, {"key": "French", "doc_count": 8}]);
    assert_eq!(reply["aggregations"]["languages"]["buckets"], expected);
}

#[test]
#[ignore = "needs curl"]
fn the_requests_of_the_readme_page_through_the_books() {
    let node = Node::start();
    let blocks = README.split("```sh\n").skip(1).filter_map(|rest| Some(rest.split_once("```")?.0));
    let script = String::from_iter(blocks.filter(|block| block.contains("curl") && !block.contains("kubectl")));
    let mut shell = Command::new("sh");
    shell.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).env("no_proxy", "*");
    let output = shell.args(["-ec", &script.replace("localhost:9200", node.address())]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let replies: Vec<Value> = Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect();
    let [loaded, first, second, scrolled] = &replies[..] else { panic!("{replies:#?}") };
    assert_eq!(loaded, &json!({"errors": false}));
    let oldest = node.search("books", json!({"size": 6, "sort": ["year", "_id"]}));
    let oldest = ids(hits(&oldest));
    assert_eq!(ids(hits(first)), oldest[..3]);
    assert_eq!(ids(hits(second)), oldest[3..]);
    assert_eq!(ids(hits(scrolled)), oldest[3..]);
}
