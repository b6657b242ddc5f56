//! Replays the requests in `tests/conformance`, and compares the replies with those that OpenSearch gave.
//!
//! The format of the files is in the README beside them.

mod compare;
mod mutants;
mod normalize;
mod script;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

use self::script::Step;
use crate::harness::{Client, Node, Reply, Trio};

/// What a file may write plainly, but a URL may not.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

fn directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("tests/conformance")
}

/// Runs one file against an empty cluster, whose nodes take the requests in turn. Describes each case that fails.
fn replay(file: &Path, clients: &[Client]) -> Vec<String> {
    let cases = script::parse(&fs::read_to_string(file).unwrap());
    let recorded = fs::read_to_string(file.with_extension("expected.json")).unwrap();
    let recorded: HashMap<String, Vec<Value>> = serde_json::from_str(&recorded).unwrap();
    assert_eq!(cases.len(), recorded.len(), "{} and its recording differ in their cases", file.display());

    let (mut clients, mut saved, mut failures) = (clients.iter().cycle(), HashMap::new(), Vec::new());
    for (name, steps) in cases {
        let expected = &recorded[&name];
        assert_eq!(steps.len(), expected.len(), "{name}: the recording has another number of steps");
        // Every step runs even after one has failed, since later cases build on it.
        let seen: Vec<_> = steps.iter().map(|step| send(clients.next().unwrap(), step, &mut saved)).collect();
        failures.extend(steps.iter().zip(expected.iter().zip(&seen)).find_map(|(step, (expected, seen))| {
            let difference = compare::reply(expected, seen, step).err()?;
            Some(format!("{}: {name}: {} {}: {difference}", file.display(), step.method, step.path))
        }));
    }
    failures
}

/// Sends a step's request, and saves what it wants of the reply.
fn send(client: &Client, step: &Step, saved: &mut HashMap<String, String>) -> Reply {
    let fill = |text: &str| {
        saved.iter().fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
    };
    let path = utf8_percent_encode(&fill(&step.path), ESCAPED).to_string();
    let reply = client
        .try_send(&step.method, &path, &step.headers, &fill(&step.body))
        .unwrap_or_else(|error| Reply { status: 0, body: json!(format!("no reply: {error}")) });

    for (name, path) in &step.saves {
        match normalize::lookup(&reply.body, path) {
            Some(Value::String(text)) => saved.insert(name.clone(), text.clone()),
            Some(value) => saved.insert(name.clone(), value.to_string()),
            None => saved.remove(name),
        };
    }
    reply
}

fn files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        fs::read_dir(path).unwrap().flat_map(|entry| files(&entry.unwrap().path())).collect()
    } else {
        Vec::from_iter(path.extension().is_some_and(|extension| extension == "http").then(|| path.to_owned()))
    }
}

#[test]
fn a_node_replies_as_opensearch_did() {
    let mut files = files(&directory().join(env::var_os("CONFORMANCE").unwrap_or_default()));
    assert!(!files.is_empty(), "there are no cases");
    files.sort();
    let failures: Vec<_> = files.iter().flat_map(|file| replay(file, &[Node::start().client()])).collect();
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn three_nodes_page_and_write_as_opensearch_did() {
    let parts = ["paging", "bulk", "documents", "reports/bulk-and-paging.http"];
    let files = parts.iter().flat_map(|part| files(&directory().join(part)));
    let failures: Vec<_> = files.flat_map(|file| replay(&file, &Trio::start().clients())).collect();
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}
