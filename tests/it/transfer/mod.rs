//! `ostraca import` and `ostraca export`, against nodes and against a gateway that misbehaves in front of one.

mod access;
mod copy;
mod files;
mod gateway;
mod moving;
mod retries;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::harness::Client;

/// What a run of a tool printed.
struct Run {
    code: Option<i32>,
    stdout: Vec<u8>,
    stderr: String,
}

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ostraca"));
    command.args(arguments).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(command: &mut Command, input: &[u8]) -> Run {
    let mut child = command.spawn().unwrap();
    // A tool that fails early does not read all of it.
    child.stdin.take().unwrap().write_all(input).ok();
    let output = child.wait_with_output().unwrap();
    Run { code: output.status.code(), stdout: output.stdout, stderr: String::from_utf8(output.stderr).unwrap() }
}

fn url(client: &Client) -> String {
    format!("http://{}", client.address())
}

fn import(url: &str, index: &str, flags: &[&str], input: impl AsRef<[u8]>) -> Run {
    run(command(&["import", "--url", url, "--index", index, "-"]).args(flags), input.as_ref())
}

fn export(url: &str, index: &str, flags: &[&str]) -> Run {
    run(command(&["export", "--url", url, "--index", index]).args(flags), b"")
}

/// The lines of an export, sorted.
#[track_caller]
fn contents(client: &Client, index: &str) -> Vec<String> {
    sorted(&export(&url(client), index, &[]).ok())
}

fn sorted(text: &str) -> Vec<String> {
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    lines.sort();
    lines
}

/// Lines as an export writes them. Every third has a routing value.
fn hits(count: usize) -> String {
    let routing = |n: usize| if n.is_multiple_of(3) { format!(r#""_routing":"r{}","#, n % 7) } else { String::new() };
    let line = |n| format!(r#"{{"_id":"pot \"{n}\"",{}"_source":{{"n": {n},"t":"t\u00f6pfe","x":1.10}}}}"#, routing(n));
    (0..count).map(|n| line(n) + "\n").collect()
}

fn everything() -> Value {
    json!({"match_all": {}})
}

impl Run {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// The standard output of a run that must succeed.
    #[track_caller]
    fn ok(&self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.text()
    }

    /// Checks that the run failed, and said this.
    #[track_caller]
    fn fails_with(&self, cause: &str) {
        assert!(self.code == Some(1) && self.stderr.contains(cause), "{:?}: {}", self.code, self.stderr);
    }
}
