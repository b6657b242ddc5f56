//! TLS and credentials, and that no message shows a secret.

use std::fs;

use serde_json::json;

use super::gateway::{serve, serve_tls};
use super::{Run, command, everything, export, hits, import, run, url};
use crate::harness::{Node, Reply};

const PASSWORD: &str = "cl@y/9";
const BASIC: &str = "Basic YWRtaW46Y2xAeS85";

#[track_caller]
fn discreet(outcome: Run) -> Run {
    let printed = outcome.text() + &outcome.stderr;
    assert!(!["cl@y", "cl%40y", "YWRtaW46"].iter().any(|secret| printed.contains(secret)), "{printed}");
    outcome
}

#[test]
fn a_cluster_behind_tls_takes_its_ca_file_and_credentials() {
    let (node, other, directory) = (Node::start(), Node::start(), tempfile::tempdir().unwrap());
    let client = node.client();
    let (secure, authority) = serve_tls(move |request| match request.authorization.as_deref() {
        Some(BASIC | "ApiKey a2V5") => Some(request.pass_to(&client)),
        given => Some(Reply { status: 401, body: json!({"error": given}) }),
    });
    let [ca, wrong_ca] = [("ca.crt", authority), ("wrong.crt", serve_tls(|_| None).1)].map(|(name, pem)| {
        fs::write(directory.path().join(name), pem).unwrap();
        directory.path().join(name).to_str().unwrap().to_owned()
    });
    let signed_in = secure.replace("://", "://admin:cl%40y%2F9@");

    discreet(import(&signed_in, "pots", &["--ca-file", &ca], hits(5))).ok();
    assert_eq!(discreet(export(&secure, "pots", &["--ca-file", &ca, "--api-key", "a2V5"])).ok().lines().count(), 5);
    let mut copy = command(&["import", "--url", &url(&other), "--index", "pots", "--from", &secure]);
    copy.args(["--from-ca-file", &ca, "--from-user", "admin"]).env("OSTRACA_FROM_PASSWORD", PASSWORD);
    discreet(run(&mut copy, b"")).ok();
    assert_eq!(other.count("pots", everything()), 5);

    discreet(export(&signed_in, "pots", &[])).fails_with("certificate");
    discreet(export(&signed_in, "pots", &["--ca-file", &wrong_ca])).fails_with("certificate");
    discreet(export(&signed_in, "lost", &["--ca-file", &ca])).fails_with("no such index");
    let wrong_password = ["--ca-file", &ca, "--user", "admin", "--password", "cl@y"];
    discreet(export(&secure, "pots", &wrong_password)).fails_with("the credentials are missing or wrong");
}

#[test]
fn no_message_repeats_a_password() {
    let echo = serve(|request| {
        let reason = format!("{} is {PASSWORD}", request.authorization?);
        Some(Reply { status: 400, body: json!({"error": {"reason": reason}}) })
    });
    let signed_in = echo.replace("://", &format!("://admin:{PASSWORD}@"));
    discreet(import(&signed_in, "pots", &[], hits(1))).fails_with("Basic *** is ***");
    discreet(run(&mut command(&["import", "--url", &echo, "--index", "pots", &signed_in]), b"")).fails_with("***@");
    assert_eq!(discreet(export(&echo, "pots", &[&signed_in])).code, Some(2));
    let mut help = command(&["import", "--help"]);
    for name in ["URL", "USER", "PASSWORD", "API_KEY", "FROM_USER", "FROM_PASSWORD", "FROM_API_KEY"] {
        help.env(format!("OSTRACA_{name}"), PASSWORD);
    }
    assert!(discreet(run(&mut help, b"")).ok().contains("OSTRACA_FROM_PASSWORD"));
}
