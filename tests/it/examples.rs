//! The example data loads, and can be searched, paged through and aggregated.

use serde_json::json;

use crate::harness::{Node, hits, ids};

const BOOKS: &str = include_str!("../../examples/books.ndjson");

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
