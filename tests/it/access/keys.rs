//! API keys.

use std::fs;

use serde_json::{Value, json};

use super::{Guarded, bulk};
use crate::harness::{Client, wait_until};

const KEYS: &str = "/_security/api_key";

fn keeper(privilege: &str) -> Value {
    json!({"cluster": ["manage_own_api_key"], "indices": [{"names": ["logs*"], "privileges": [privilege]}]})
}

fn holder(guarded: &Guarded, key: &Value) -> Client {
    guarded.node.authorized(format!("ApiKey {}", key["encoded"].as_str().unwrap()))
}

fn names(client: &Client, query: &str) -> Vec<String> {
    let keys = client.get(&format!("{KEYS}?{query}")).ok()["api_keys"].take();
    let mut names = Vec::from_iter(keys.as_array().unwrap().iter().map(|key| key["name"].as_str().unwrap().to_owned()));
    names.sort();
    names
}

#[test]
fn a_key_never_does_more_than_its_user_may_now() {
    let guarded = Guarded::start(json!({"ada": keeper("all")}));
    let limits = json!({"filebeat_writer": {
        "cluster": ["monitor", "read_ilm", "read_pipeline"],
        "index": [{"names": ["*"], "privileges": ["view_index_metadata", "create_doc", "auto_configure"]}],
    }});
    let ada = guarded.user("ada");
    let narrow = holder(&guarded, &ada.post(KEYS, json!({"name": "beat", "role_descriptors": limits})).ok());
    let whole = holder(&guarded, &ada.put(KEYS, json!({"name": "whole"})).ok());
    let lines = ["logs", "secret"].map(|index| [json!({"create": {"_index": index}}), json!({})]).concat();
    assert_eq!(bulk(&narrow, "", &lines), [201, 403]);
    assert_eq!([&narrow, &whole].map(|key| key.get("/logs/_search").status), [403, 200]);
    narrow.get("/_cluster/health").refused(403);
    whole.post(KEYS, json!({"name": "heir"})).refused(403);
    let me = narrow.get("/_security/_authenticate").ok();
    assert_eq!([&me["username"], &me["api_key"]["name"], &me["authentication_type"]], ["ada", "beat", "api_key"]);

    let scroll = ada.get("/logs/_search?scroll=1m").ok()["_scroll_id"].take();
    whole.post("/_search/scroll", json!({"scroll_id": scroll})).refused(404);

    guarded.define(json!({"ada": keeper("read")}));
    wait_until("the key may not write", || narrow.post("/logs/_doc", json!({})).status == 403);
    fs::remove_dir_all(guarded.users.path().join("ada")).unwrap();
    wait_until("the key has ended with its user", || whole.get("/").status == 401);
}

#[test]
fn a_key_is_stored_as_a_hash_and_lasts_until_it_expires_or_is_invalidated() {
    let mut guarded = Guarded::start(json!({"ada": keeper("read"), "bo": keeper("read")}));
    let brief = guarded.user("ada").post(KEYS, json!({"name": "brief", "expiration": "1ms"})).ok();
    wait_until("the key has expired", || holder(&guarded, &brief).get("/").status == 401);
    assert_eq!(["", "active_only=true"].map(|query| names(&guarded.admin, query).len()), [1, 0]);
    let [key, _] =
        ["ada", "bo"].map(|user| guarded.user(user).post(KEYS, json!({"name": user, "expiration": "1d"})).ok());

    guarded.node.kill();
    let stored = Vec::from_iter(guarded.node.files().iter().flat_map(|file| fs::read(file).unwrap()));
    let is_stored = |part: &str| String::from_utf8_lossy(&stored).contains(key[part].as_str().unwrap());
    assert!(is_stored("id") && !is_stored("api_key") && !is_stored("encoded"));
    guarded.node.restart();
    holder(&guarded, &key).get("/").ok();

    let [ada, bo, admin] = ["ada", "bo", "admin"].map(|name| guarded.user(name));
    assert_eq!([names(&ada, ""), names(&admin, "name=a*"), names(&admin, "username=ada")], [["ada"]; 3]);
    assert_eq!(names(&admin, ""), ["ada", "bo"]);
    let invalidate = |client: &Client, which: Value| client.send("DELETE", KEYS, &which.to_string());
    invalidate(&admin, json!({})).refused(400);
    assert_eq!(invalidate(&bo, json!({"ids": [key["id"]]})).ok()["invalidated_api_keys"], json!([]));
    assert_eq!(invalidate(&ada, json!({"owner": true})).ok()["invalidated_api_keys"], json!([key["id"]]));
    holder(&guarded, &key).get("/").refused(401);
    assert_eq!(names(&admin, ""), ["bo"]);
    assert!(ada.post(KEYS, json!({"name": "k".repeat(20_000)})).refused(400).contains("16 KB"));
}
