//! Starting and stopping the process.

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;
use tempfile::TempDir;

use crate::harness::{Node, wait_until};

fn ostraca() -> Command {
    Command::new(env!("CARGO_BIN_EXE_ostraca"))
}

#[test]
fn a_node_prints_one_line_and_exits_cleanly_on_either_signal() {
    for signal in [Signal::TERM, Signal::INT] {
        let mut node = Node::start();
        assert_eq!(node.get("/_cluster/health").ok()["status"], "green");
        node.stop_with(signal);
        assert_eq!(node.stdout(), format!("Ostraca is listening on http://{}\n", node.address()));
    }
}

#[test]
fn a_node_that_is_to_stop_serves_on_and_asks_its_clients_to_connect_anew() {
    let mut node = Node::with_flags(&["--stop-quiet=2"]);
    let url = format!("http://{}/", node.address());
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let is_sent_away = || agent.get(&url).call().unwrap().headers().get("connection").is_some_and(|it| it == "close");
    assert!(!is_sent_away());
    let mut kept = node.connect();
    std::thread::scope(|scope| {
        scope.spawn(|| node.terminate());
        wait_until("clients are sent away", is_sent_away);
        assert!((0..20).all(|_| is_sent_away()));

        // A client that holds a connection may be silent for longer.
        std::thread::sleep(Duration::from_millis(2200));
        kept.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
        assert!(std::io::read_to_string(kept).unwrap().starts_with("HTTP/1.1 200"));
    });
}

#[test]
fn a_node_behind_a_service_finishes_a_slow_request_before_it_stops() {
    let mut node = Node::with_flags(&["--stop-quiet=1"]);
    let address = node.address().to_owned();
    let mut slow = node.connect();
    slow.write_all(b"PUT /pots/_doc/1 HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n{")
        .unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| node.terminate());
        wait_until("the port is closed", || TcpStream::connect(&address).is_err());
        // For longer than a node without the flag would wait.
        std::thread::sleep(Duration::from_millis(5500));
        slow.write_all(b"}").unwrap();
        assert!(std::io::read_to_string(slow).unwrap().starts_with("HTTP/1.1 201"));
    });
}

#[test]
fn a_data_directory_that_is_in_use_is_refused_by_name() {
    let node = Node::start();
    node.load("pots", [(1, json!({}))]);
    let log = Node::fail_to_start(node.data_dir(), "127.0.0.1:0");
    assert!(log.contains(node.data_dir().to_str().unwrap()), "{log}");
    assert!(log.contains("locked by another process") && log.lines().count() == 1, "{log}");

    node.load("pots", [(2, json!({}))]);
    assert_eq!(node.count("pots", json!({"match_all": {}})), 2);
}

#[test]
fn a_port_that_is_in_use_is_refused_by_name() {
    let node = Node::start();
    let log = Node::fail_to_start(TempDir::new().unwrap().path(), node.address());
    assert!(log.contains(node.address()), "{log}");
    assert!(log.contains("--listen") && log.lines().count() == 1, "{log}");
}

#[test]
fn a_bad_flag_or_variable_is_named_in_one_line() {
    let refusal = |command: &mut Command| {
        let output = command.output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), printed.lines().count()), (Some(2), 1), "{printed}");
        printed
    };
    assert!(refusal(ostraca().arg("--data-dri=x")).contains("--data-dri"));
    assert!(refusal(ostraca().arg("--tls-cert=x")).contains("--tls-key"));
    assert!(refusal(ostraca().env("OSTRACA_LISTEN", "9200")).contains("'9200' for '--listen"));
    assert!(refusal(ostraca().arg("export").env("OSTRACA_WORKERS", "0")).contains("'0' for '--workers"));
}

#[test]
fn the_node_and_its_tools_tell_their_version() {
    for tool in [None, Some("import"), Some("export")] {
        let printed = String::from_utf8(ostraca().args(tool).arg("--version").output().unwrap().stdout).unwrap();
        assert!(printed.starts_with("ostraca") && printed.ends_with(concat!(" ", env!("CARGO_PKG_VERSION"), "\n")));
    }
}

#[test]
fn a_data_directory_that_is_a_file_is_refused_by_name() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = Node::fail_to_start(file.path(), "127.0.0.1:0");
    assert!(log.contains(file.path().to_str().unwrap()), "{log}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_node_raises_its_limit_on_open_files() {
    use std::io::Read;
    use std::process::Stdio;

    let directory = TempDir::new().unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -Sn 64 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_ostraca"), "--listen=127.0.0.1:0"]);
    let shell = shell.arg("--data-dir").arg(directory.path());
    let mut node = shell.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let serves = node.stdout.as_mut().unwrap().read(&mut [0]).unwrap() == 1;
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", node.id())).unwrap();
    node.kill().and_then(|()| node.wait()).unwrap();

    let limits = limits.lines().find_map(|line| line.strip_prefix("Max open files")).unwrap();
    let limits: Vec<_> = limits.split_whitespace().collect();
    assert!(serves && limits[0] == limits[1], "{limits:?}");
}

#[test]
fn a_damaged_copy_of_a_state_record_is_taken_from_the_store_again() {
    let mut node = Node::start();
    node.load("pots", [(1, json!({}))]);
    node.terminate();
    for record in node.files().iter().filter(|file| file.parent().unwrap().ends_with("state")) {
        std::fs::write(record, "rot").unwrap();
    }
    node.restart();
    assert_eq!(node.count("pots", json!({"match_all": {}})), 1);
}
