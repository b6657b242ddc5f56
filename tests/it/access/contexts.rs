//! Scrolls and points in time belong to whoever opened them.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::{Guarded, role};
use crate::harness::{Client, Reply, hits, ids, wait_until};

fn start() -> Guarded {
    let reader = role(&[("pots", &["read"])]);
    let guarded = Guarded::start(json!({"ada": reader, "bo": reader}));
    guarded.admin.load("pots", (0..9).map(|n| (n, json!({"n": n}))));
    guarded
}

fn open_scroll(client: &Client) -> Value {
    client.get("/pots/_search?scroll=5m&size=1&sort=n").ok()["_scroll_id"].take()
}

fn next(client: &Client, id: &Value) -> Reply {
    client.post("/_search/scroll", json!({"scroll_id": id}))
}

#[test]
fn a_scroll_serves_its_owner_alone_and_only_while_they_may_read() {
    let guarded = start();
    let (ada, bo) = (guarded.user("ada"), guarded.user("bo"));
    let first = open_scroll(&ada);
    let second = next(&ada, &first).ok()["_scroll_id"].take();
    for id in [&first, &second] {
        next(&bo, id).refused(404);
        next(&guarded.admin, id).refused(404);
        assert_eq!(bo.send("DELETE", "/_search/scroll", &json!({"scroll_id": id}).to_string()).status, 404);
    }
    open_scroll(&bo);
    assert_eq!(bo.delete("/_search/scroll/_all").ok()["num_freed"], 1);
    assert_eq!(ids(hits(&next(&ada, &second).ok())), ["2"]);

    guarded.define(json!({"ada": role(&[("jars", &["read"])])}));
    wait_until("the role has changed", || ada.get("/pots/_count").status == 403);
    next(&ada, &second).refused(403);
    assert_eq!(guarded.admin.delete("/_search/scroll/_all").ok()["num_freed"], 1);
}

#[test]
fn no_change_to_a_scroll_id_moves_its_position() {
    let guarded = start();
    let ada = guarded.user("ada");
    let id = next(&ada, &open_scroll(&ada)).ok()["_scroll_id"].take();
    let bytes = URL_SAFE_NO_PAD.decode(id.as_str().unwrap()).unwrap();
    let body = &bytes[..bytes.len() - 4];
    let with_checksum = |body: &[u8]| {
        let mut checksum = flate2::Crc::new();
        checksum.update(body);
        json!(URL_SAFE_NO_PAD.encode([body, &checksum.sum().to_le_bytes()].concat()))
    };
    assert_eq!(with_checksum(body), id);
    // After its form come the context, a hint at a node, the kind of place, and the position.
    for at in (1..17).chain(34..body.len()) {
        let mut changed = body.to_vec();
        changed[at] ^= 2;
        let reply = next(&ada, &with_checksum(&changed));
        assert!(matches!(reply.status, 400 | 404), "byte {at}: {reply:?}");
    }
    assert_eq!(ids(hits(&next(&ada, &id).ok())), ["2"]);
}

#[test]
fn a_point_in_time_serves_its_owner_alone_and_only_while_they_may_read() {
    let guarded = start();
    let (ada, bo) = (guarded.user("ada"), guarded.user("bo"));
    let id = ada.send("POST", "/pots/_pit?keep_alive=5m", "").ok()["id"].take();
    let search = |client: &Client| client.post("/_search", json!({"pit": {"id": id}})).status;
    let listed = |client: &Client| client.get("/_search/point_in_time/_all").ok()["pits"].as_array().unwrap().len();
    assert_eq!(bo.send("DELETE", "/_pit", &json!({"id": id}).to_string()).status, 404);
    bo.delete("/_search/point_in_time/_all").ok();
    assert_eq!([&ada, &bo, &guarded.admin].map(|it| (search(it), listed(it))), [(200, 1), (404, 0), (404, 1)]);

    guarded.define(json!({"ada": role(&[("jars", &["read"])])}));
    wait_until("the role has changed", || ada.get("/pots/_count").status == 403);
    assert_eq!(search(&ada), 403);
    ada.send("DELETE", "/_pit", &json!({"id": id}).to_string()).ok();
}
