//! The command line. The tests of the operator beside real nodes are in `tests/it/operator`, and run the binary that
//! Cargo builds for this one.

use std::net::TcpListener;
use std::process::{Command, Output};

fn run(flags: &[&str]) -> Output {
    let mut operator = Command::new(env!("CARGO_BIN_EXE_ostraca-operator"));
    operator.env_clear().env("KUBECONFIG", "/dev/null/config").env("RUST_BACKTRACE", "1").args(flags).output().unwrap()
}

/// The one line that it prints before it exits with `code`.
#[track_caller]
fn refusal(flags: &[&str], code: i32) -> String {
    let output = run(flags);
    let printed = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), printed.lines().count()), (Some(code), 1), "{printed}");
    printed
}

#[test]
fn an_operator_that_stands_for_election_must_be_given_its_name() {
    assert!(refusal(&["--node-image=ostraca", "--lease=default/ostraca"], 2).contains("--identity"));
}

#[test]
fn a_bad_flag_is_named_in_one_line() {
    assert!(refusal(&[], 2).contains("--node-image"));
    assert!(refusal(&["--node-image=ostraca", "--lase=a/b"], 2).contains("--lase"));
    for lease in ["--lease=ostraca", "--lease=/ostraca", "--lease=a/b/c"] {
        assert!(refusal(&["--node-image=ostraca", "--identity=a", lease], 2).contains("a slash and a name"));
    }
}

#[test]
fn a_port_that_is_in_use_is_named_in_one_line() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let line = refusal(&["--node-image=ostraca", "--probe-listen", &address], 1);
    assert!(line.contains(&format!("{address} (--probe-listen)")), "{line}");
}

#[test]
fn a_missing_kubeconfig_is_named_in_one_line() {
    assert!(refusal(&["--node-image=ostraca"], 1).contains("/dev/null/config"));
}

#[test]
fn the_version_is_that_of_the_package() {
    assert_eq!(run(&["--version"]).stdout, concat!("ostraca-operator ", env!("CARGO_PKG_VERSION"), "\n").as_bytes());
}
