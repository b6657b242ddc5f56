//! The recorded requests, each with one value swapped for an extreme one. The node may refuse any, but must answer it.
//!
//! `MUTANTS=N` sends N for each request of every file that `CONFORMANCE` chooses, and `SEED` picks others.

use std::collections::HashMap;
use std::{env, fs};

use fastrand::Rng;
use serde_json::{Value, json};

use super::script::{self, Step};
use super::{directory, files, send};
use crate::harness::Node;

/// Between them they reach the query DSL, query strings, date math, aggregations, scripts and pipelines.
const USUAL_FILES: [&str; 4] =
    ["query/query-string.http", "aggs/date-histogram.http", "documents/update.http", "indices/ingest-pipelines.http"];

/// What opens, joins or repeats something in one of the languages that a request may hold.
const PIECES: [&str; 24] = [
    "(", "[", "{", "{{", "{{#a}}", "%{", "a.", "a>", "!", "-", "~", "a|", "a?", "*", "1+", "+1d", "\\", "\"", "'", "é",
    "a ", "NOT ", "a:(", "if(true)",
];

fn extreme(rng: &mut Rng, old: &Value) -> Value {
    let (times, piece) = ([1, 2, 40, 900, 20_000][rng.usize(..5)], PIECES[rng.usize(..PIECES.len())]);
    let numbers = [0, 1, -1, 65_536, i32::MAX.into(), u32::MAX.into(), 1 << 62, i64::MAX, i64::MIN];
    let number = numbers[rng.usize(..numbers.len())];
    match (old, rng.u8(..8)) {
        (Value::String(text), 0..=3) => {
            let (head, tail) = text.split_at(text.floor_char_boundary(rng.usize(..=text.len())));
            format!("{head}{}{}", piece.repeat(times), if rng.bool() { tail } else { "" }).into()
        }
        (Value::String(text), 4 | 5) if text.contains(|c: char| c.is_ascii_digit()) => {
            let digits: Vec<_> = text.matches(|c: char| c.is_ascii_digit()).collect();
            text.replacen(digits[rng.usize(..digits.len())], &number.to_string(), 1).into()
        }
        (Value::Array(items), 0..=3) => items.iter().cycle().take(times.min(900)).cloned().collect(),
        (Value::Object(members), 0..=3) => {
            members.iter().map(|(key, value)| (piece.repeat(times) + key, value.clone())).collect()
        }
        (_, 0..5) => number.into(),
        (_, 5) => [1e308, -1e308, 5e-324, 0.5, 3e38][rng.usize(..5)].into(),
        (_, 6) => (0..times.min(100)).fold(old.clone(), |inner, _| json!([inner])),
        _ => [json!(null), json!(""), json!([]), json!({}), json!("NaN"), json!(true)][rng.usize(..6)].clone(),
    }
}

/// Mostly changes a leaf.
fn mutate(rng: &mut Rng, value: &mut Value) {
    let mut children: Vec<_> = match &mut *value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    if children.is_empty() || rng.u8(..16) == 0 {
        *value = extreme(rng, value);
    } else {
        let child = children.swap_remove(rng.usize(..children.len()));
        mutate(rng, child);
    }
}

/// `None` for a request without a body of JSON, or whose mutant could rightly keep later ones waiting.
fn mutant(rng: &mut Rng, step: &Step) -> Option<Step> {
    let mut body = serde_json::from_str(&step.body).ok().filter(|_| !step.path.contains("_settings"))?;
    mutate(rng, &mut body);
    let creates_index = step.method == "PUT" && !step.path[1..].contains(['/', '_']);
    let path = if creates_index { "/mutant?wait_for_active_shards=0".to_owned() } else { step.path.clone() };
    Some(Step { method: step.method.clone(), path, body: body.to_string(), ..Step::default() })
}

#[test]
fn no_extreme_value_makes_a_request_fail_by_the_nodes_fault() {
    let number = |name| env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    let chosen = match number("MUTANTS") {
        Some(_) => files(&directory().join(env::var_os("CONFORMANCE").unwrap_or_default())),
        None => USUAL_FILES.map(|file| directory().join(file)).into(),
    };
    let (mut faults, mut sent) = (Vec::new(), 0);
    for file in chosen {
        let (node, mut saved, mut rng) = (Node::start(), HashMap::new(), Rng::with_seed(number("SEED").unwrap_or(1)));
        let steps = script::parse(&fs::read_to_string(&file).unwrap()).into_iter().flat_map(|(_, steps)| steps);
        'file: for step in steps {
            for mutant in (0..number("MUTANTS").unwrap_or(3)).filter_map(|_| mutant(&mut rng, &step)) {
                let reply = send(&node, &mutant, &mut saved);
                sent += 1;
                if matches!(reply.status, 0 | 500) {
                    faults.push(format!("{} {} {:.600}: {}", mutant.method, mutant.path, mutant.body, reply.body));
                }
                if reply.status == 0 {
                    break 'file;
                }
                if mutant.path.starts_with("/mutant") {
                    node.delete("/mutant");
                }
            }
            send(&node, &step, &mut saved);
        }
        faults.extend(node.log().lines().filter(|line| line.contains("panicked")).map(String::from));
    }
    println!("sent {sent} mutants");
    assert!(sent > 0 && faults.is_empty(), "{}", faults.join("\n"));
}
