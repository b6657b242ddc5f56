//! The command line. The tests of the operator beside real nodes are in `tests/it/operator`, and run the binary that
//! Cargo builds for this one.

use std::process::Command;

#[test]
fn an_operator_that_stands_for_election_must_be_given_its_name() {
    let mut operator = Command::new(env!("CARGO_BIN_EXE_ostraca-operator"));
    let output = operator.env_clear().args(["--node-image=ostraca", "--lease=default/ostraca"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--identity"));
}
