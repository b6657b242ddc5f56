//! Reads hits, a page at a time.

use serde_json::{Value, json};

use super::{Client, Reply};

#[track_caller]
pub(crate) fn hits(page: &Value) -> &[Value] {
    page["hits"]["hits"].as_array().expect("a list of hits")
}

#[track_caller]
pub(crate) fn ids(hits: &[Value]) -> Vec<&str> {
    hits.iter().map(|hit| hit["_id"].as_str().expect("an id")).collect()
}

impl Client {
    #[track_caller]
    pub(crate) fn open_scroll(&self, index: &str, body: Value) -> Reply {
        self.post(&format!("/{index}/_search?scroll=10m"), body)
    }

    /// Asks for the page that follows `page`.
    #[track_caller]
    pub(crate) fn next_page(&self, page: &Value) -> Reply {
        self.post("/_search/scroll", json!({"scroll": "10m", "scroll_id": page["_scroll_id"]}))
    }

    /// The hits of `page` and of the rest of its scroll.
    #[track_caller]
    pub(crate) fn finish_scroll(&self, mut page: Value) -> Vec<Value> {
        let total = page["hits"]["total"]["value"].as_u64().expect("a total");
        let mut all = Vec::new();
        while !hits(&page).is_empty() {
            all.extend_from_slice(hits(&page));
            assert!(all.len() as u64 <= total, "the scroll goes on past its total of {total}");
            page = self.next_page(&page).ok();
        }
        all
    }

    /// All hits of a sorted search, by `search_after`.
    #[track_caller]
    pub(crate) fn search_to_the_end(&self, index: &str, mut body: Value) -> Vec<Value> {
        let mut all = Vec::new();
        loop {
            let page = self.search(index, body.clone());
            let Some(last) = hits(&page).last() else { return all };
            assert_ne!(body["search_after"], last["sort"], "the page does not advance");
            body["search_after"] = last["sort"].clone();
            all.extend_from_slice(hits(&page));
        }
    }
}
