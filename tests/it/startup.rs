//! Starting and stopping the process.

use serde_json::json;
use tempfile::TempDir;

use crate::harness::Node;

#[test]
fn a_node_prints_one_line_and_exits_cleanly_on_either_signal() {
    for signal in ["TERM", "INT"] {
        let mut node = Node::start();
        assert_eq!(node.get("/_cluster/health").ok()["status"], "green");
        node.stop_with(signal);
        assert_eq!(node.stdout(), format!("Ostraca is listening on http://{}\n", node.address()));
    }
}

#[test]
fn a_data_directory_that_is_in_use_is_refused_by_name() {
    let node = Node::start();
    node.load("pots", [(1, json!({}))]);
    let log = Node::fail_to_start(node.data_dir(), "127.0.0.1:0");
    assert!(log.contains(node.data_dir().to_str().unwrap()), "{log}");

    node.load("pots", [(2, json!({}))]);
    assert_eq!(node.count("pots", json!({"match_all": {}})), 2);
}

#[test]
fn a_port_that_is_in_use_is_refused_by_name() {
    let node = Node::start();
    let log = Node::fail_to_start(TempDir::new().unwrap().path(), node.address());
    assert!(log.contains(node.address()), "{log}");
}

#[test]
fn a_data_directory_that_is_a_file_is_refused_by_name() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = Node::fail_to_start(file.path(), "127.0.0.1:0");
    assert!(log.contains(file.path().to_str().unwrap()), "{log}");
}
