//! Credentials, and the files that they come from.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;
use tempfile::TempDir;

use super::{Guarded, PASSWORD, add_user, role};
use crate::harness::{Client, Node, PATIENCE, wait_until};

#[test]
fn refusals_have_the_form_that_clients_know() {
    let guarded = Guarded::start(json!({"ada": role(&[("pots", &["read"])])}));
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let reply = agent.get(format!("http://{}/", guarded.node.address())).call().unwrap();
    let challenges = [r#"Basic realm="security", charset="UTF-8""#, "ApiKey"];
    assert!(reply.headers().get_all("www-authenticate").iter().eq(challenges));
    assert_eq!(reply.headers()["x-elastic-product"], "Elasticsearch");

    let error = guarded.node.as_user("ada", "a wrong guess").get("/pots").body["error"].take();
    assert_eq!(error["type"], "security_exception");
    assert_eq!(error["reason"], "unable to authenticate user [ada] for REST request [/pots]");
    assert_eq!(error["header"]["WWW-Authenticate"], json!(challenges));

    let ada = guarded.user("ada");
    let error = ada.get("/jars/_search").refused(403);
    assert!(error.contains("user [ada] with effective roles [ada] on indices [jars]") && error.contains("[read]"));
    let me = ada.get("/_security/_authenticate").ok();
    assert_eq!((&me["username"], &me["roles"]), (&json!("ada"), &json!(["ada"])));
    assert_eq!(ada.get("/_xpack").ok()["features"]["security"]["enabled"], true);
    assert!(!guarded.node.log().contains(PASSWORD) && !guarded.node.log().contains("a wrong guess"));
}

#[test]
fn users_follow_a_volume_as_the_kubelet_swaps_it() {
    let volume = TempDir::new().unwrap();
    let at = |path: &str| volume.path().join(path);
    let publish = |version: &str| {
        symlink(version, at("..data_tmp")).unwrap();
        fs::rename(at("..data_tmp"), at("..data")).unwrap();
    };
    add_user(&at("..1/first"), &format!("\u{feff}{PASSWORD}\r\n"), "superuser\r\n");
    fs::write(at("..1/first/username"), "ada\r\n").unwrap();
    add_user(&at("..1/bo"), PASSWORD, "superuser");
    publish("..1");
    ["first", "bo"].into_iter().for_each(|name| symlink(format!("..data/{name}"), at(name)).unwrap());
    let node = Node::with_flags(&["--users-dir", volume.path().to_str().unwrap()]);
    let status = |name, password| node.as_user(name, password).get("/_cluster/health").status;
    assert_eq!([status("ada", PASSWORD), status("bo", PASSWORD), status("first", PASSWORD)], [200, 200, 401]);

    // A fault in one place holds up no change in another.
    add_user(&at("..2/first"), "another password", "watch, lost");
    fs::write(at("..2/first/username"), "ada").unwrap();
    fs::write(at("..2/first/roles.yml"), "\u{feff}watch:\r\n  cluster: [monitor]\r\n").unwrap();
    publish("..2");
    wait_until("the new password counts", || status("ada", "another password") == 200);
    assert_eq!([status("ada", PASSWORD), status("bo", PASSWORD)], [401, 401]);
    node.as_user("ada", "another password").put("/pots", json!({})).refused(403);
    wait_until("the fault is logged", || node.log().contains("the role [lost], which is not defined"));

    fs::create_dir(at("..3")).unwrap();
    publish("..3");
    wait_until("the last user is gone", || status("ada", "another password") == 401);
    node.get("/").refused(401);
}

#[test]
fn a_node_does_not_start_on_a_directory_without_users() {
    let (data, users) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let start = |directory: &str| {
        let directory = users.path().join(directory);
        Node::fail_to_start_with(data.path(), "127.0.0.1:0", &["--users-dir", directory.to_str().unwrap()])
    };
    assert!(start("absent").contains("--users-dir: cannot read"));
    assert!(start("").contains("there is no user in"));
    add_user(&users.path().join("ada"), "changeme", "superuser");
    assert!(start("").contains("at least 12 characters"));
}

#[test]
fn the_slow_log_and_a_task_name_their_user() {
    let guarded = Guarded::start(json!({"potter": role(&[("pots", &["all"])])}));
    let potter = guarded.user("potter");
    potter.put("/pots", json!({"settings": {"search.slowlog.threshold.query.warn": "0ms"}})).ok();
    potter.get("/pots/_search").ok();
    assert!(guarded.node.log().contains(r#"outcome="answered" user="potter""#));

    let started = potter.send("POST", "/pots/_update_by_query?wait_for_completion=false", "").ok();
    let task = guarded.admin.get(&format!("/_tasks/{}", started["task"].as_str().unwrap())).ok();
    assert_eq!(task["task"]["user"], "potter");
}

#[test]
fn a_failed_task_quotes_no_document_to_whoever_only_monitors() {
    let guarded = Guarded::start(json!({"watcher": {"cluster": ["monitor"]}}));
    guarded.admin.load("pots", [(1, json!({"glaze": "celadon"}))]);
    guarded.admin.put("/jars", json!({"mappings": {"properties": {"glaze": {"type": "long"}}}})).ok();
    let copy = json!({"source": {"index": "pots"}, "dest": {"index": "jars"}});
    let started = guarded.admin.post("/_reindex?wait_for_completion=false", copy).ok();
    let path = format!("/_tasks/{}?wait_for_completion", started["task"].as_str().unwrap());
    let seen = [&guarded.admin, &guarded.user("watcher")].map(|client| client.get(&path).ok().to_string());
    assert_eq!(
        seen.map(|it| (it.contains("parsing_exception"), it.contains("celadon"))),
        [(true, true), (true, false)]
    );
}

#[test]
fn connections_without_credentials_keep_no_user_out() {
    let guarded = Guarded::with_flags(json!({}), &["--max-connections=4"]);
    let address = guarded.node.address();
    let _strangers = Vec::from_iter((0..20).map(|_| guarded.node.connect()));
    Client::with_patience(address, PATIENCE).as_user("admin", PASSWORD).get("/").ok();
}
