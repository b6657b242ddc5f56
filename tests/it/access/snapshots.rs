//! A snapshot opens no index to anybody who may not read it.

use serde_json::json;
use tempfile::TempDir;

use super::{Guarded, role};

#[test]
fn a_snapshot_shows_and_gives_only_the_indices_that_its_user_may_read() {
    let (shelf, mut keeper) = (TempDir::new().unwrap(), role(&[("own*", &["all"]), ("lent", &["read"])]));
    keeper["cluster"] = json!(["manage"]);
    let guarded = Guarded::with_flags(json!({"keeper": keeper}), &["--snapshot-dir", shelf.path().to_str().unwrap()]);
    let (admin, keeper) = (&guarded.admin, guarded.user("keeper"));
    ["own", "lent", "secret"].into_iter().for_each(|index| admin.load(index, [(1, json!({}))]));
    admin.put("/_snapshot/r", json!({"type": "fs", "settings": {"location": "r"}})).ok();
    admin.put("/_snapshot/r/all?wait_for_completion=true", json!({})).ok();

    keeper.put("/_snapshot/r/theirs?wait_for_completion=true", json!({})).ok();
    assert_eq!(admin.get("/_snapshot/r/theirs").ok()["snapshots"][0]["indices"], json!(["lent", "own"]));
    keeper.put("/_snapshot/r/stolen", json!({"indices": "secret"})).refused(403);
    for path in ["/_snapshot/r/all", "/_snapshot/r/all/_status"] {
        let shown = keeper.get(path).ok().to_string();
        assert!(shown.contains("lent") && !shown.contains("secret"), "{shown}");
    }

    let restore = |indices: &str, replacement: &str| {
        let body = json!({"indices": indices, "rename_pattern": ".+", "rename_replacement": replacement});
        keeper.post("/_snapshot/r/all/_restore?wait_for_completion=true", body)
    };
    restore("secret", "own-loot").refused(403);
    restore("own", "elsewhere").refused(403);
    assert_eq!(restore("*", "own-$0").ok()["snapshot"]["indices"], json!(["own-lent", "own-own"]));
}
