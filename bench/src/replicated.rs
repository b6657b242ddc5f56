//! Loads log lines into three nodes, with a replica of each of three shards.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::data::{DataSet, Draw};
use crate::engine::{Engine, Product};
use crate::index::Index;
use crate::options::{Options, Replicated};
use crate::report::{Report, Unit, median};
use crate::trio::{OpenSearch, Ostraca, Security, Trio};
use crate::work::bulk;

const CLIENTS: usize = 6;

/// In seconds.
#[derive(Clone, Copy)]
struct Cost {
    acknowledged: f64,
    /// Of all nodes, up to the end of their merges.
    cpu: f64,
}

pub(crate) fn run(options: &Options, replicated: &Replicated) -> Result<()> {
    let data = DataSet::logs(Draw { documents: replicated.documents.get(), bulk_size: 2000, seed: 1 })?;
    let measure = |nodes: &[Engine], settings: Value| {
        let costs = (0..=replicated.loads.get()).map(|_| load(nodes, &data, options, settings.clone()));
        // The first load only warms the nodes up.
        let costs = &costs.collect::<Result<Vec<_>>>()?[1..];
        let median = |figure: fn(&Cost) -> f64| median(costs.iter().map(figure));
        anyhow::Ok([median(|cost| cost.acknowledged), median(|cost| cost.cpu)])
    };

    let trio = Ostraca::start(options, Security::Full)?;
    let mut engines = engines_of(&trio, Product::Ostraca)?;
    let ours = measure(&engines, json!({}))?;
    drop(trio);
    engines.truncate(1);

    let mut theirs = Vec::new();
    if let Some(commands) = &replicated.opensearch {
        let trio = OpenSearch::start(commands)?;
        let mut nodes = engines_of(&trio, Product::OpenSearch)?;
        for mode in ["document", "segment"] {
            theirs.push((mode, measure(&nodes, json!({"replication.type": mode.to_uppercase()}))?));
        }
        engines.extend(nodes.pop());
    }

    let method = format!("Only Ostraca has TLS and a password. Medians of {} loads.", replicated.loads);
    let mut report = Report::new(&method, &engines);
    report.section(data.title());
    for (n, name) in ["until acknowledged", "CPU with merges"].into_iter().enumerate() {
        if theirs.is_empty() {
            report.add(name, Unit::Seconds, [ours[n]]);
        }
        for (mode, theirs) in &theirs {
            report.add(&format!("{name}, beside {mode} replication"), Unit::Seconds, [ours[n], theirs[n]]);
        }
    }
    print!("{report}");
    Ok(())
}

fn engines_of(trio: &impl Trio, product: Product) -> Result<Vec<Engine>> {
    Ok(trio.nodes()?.into_iter().map(|node| Engine::member(product, trio.description(), node)).collect())
}

fn load(nodes: &[Engine], data: &DataSet, options: &Options, mut settings: Value) -> Result<Cost> {
    (settings["number_of_shards"], settings["number_of_replicas"]) = (json!(3), json!(1));
    let mut client = nodes[0].client();
    client.send("GET", "/_cluster/health?wait_for_nodes=3&timeout=1m", b"")?;
    let index = Index::with_settings(&nodes[0], format!("{}-replicated", options.prefix), data, settings)?;
    client.send("GET", "/_cluster/health?wait_for_status=green&timeout=1m", b"")?;
    let cpu_at_rest = || {
        nodes.iter().try_for_each(Engine::come_to_rest)?;
        anyhow::Ok(nodes.iter().filter_map(Engine::cpu_time).sum::<Duration>())
    };

    let (before, start) = (cpu_at_rest()?, Instant::now());
    bulk::send(&index, &data.bulks, CLIENTS)?;
    let acknowledged = start.elapsed().as_secs_f64();
    index.settle()?;
    let cpu = (cpu_at_rest()? - before).as_secs_f64();

    let copies: Vec<Value> = client.get(&format!("/_cat/shards/{}?format=json&h=docs", index.name))?;
    let found: usize = copies.iter().filter_map(|copy| copy["docs"].as_str()?.parse::<usize>().ok()).sum();
    ensure!(found == 2 * data.documents.len(), "the copies on {} hold {found} documents", nodes[0]);
    eprintln!("{}: {acknowledged:.1} s, and {cpu:.1} s of CPU", nodes[0]);
    Ok(Cost { acknowledged, cpu })
}
