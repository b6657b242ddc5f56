//! Measures what daily logs cost: many small indices, and a template with thousands of fields that stay empty.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::data::{DataSet, Draw};
use crate::engine::{Engine, Product, SETTLING};
use crate::index::Index;
use crate::memory;
use crate::options::{Daily, Options};
use crate::report::{Report, Unit, median};
use crate::stage::Stage;
use crate::work::bulk;

const EMPTY_FIELDS: usize = 3400;
const LINES_PER_INDEX: usize = 100;
const SEARCHES: usize = 50;
const IDLING: Duration = Duration::from_secs(20);

pub(crate) fn run(options: &Options, daily: &Daily) -> Result<()> {
    let mut stage = Stage::new(options, &daily.staging)?;
    let method = format!(
        "Medians of {} loads and {SEARCHES} searches.\n\
        Memory is Ostraca's RssAnon, and OpenSearch's heap in use outside its young generation.",
        daily.loads
    );
    let mut report = Report::new(&method, &stage.engines);
    if daily.indices > 0 {
        let draw =
            Draw { documents: daily.indices * LINES_PER_INDEX, bulk_size: LINES_PER_INDEX, seed: daily.staging.seed };
        let mut data = DataSet::logs(draw)?;
        if !daily.narrow {
            widen(&mut data.schema.mappings);
        }
        let fields = if daily.narrow { 0 } else { EMPTY_FIELDS };
        report.section(format!("{} indices of {LINES_PER_INDEX} lines, with {fields} empty fields", daily.indices));
        let figures =
            stage.engines.iter_mut().map(|engine| many(engine, &data, options)).collect::<Result<Vec<_>>>()?;
        for (row, (name, unit, _)) in figures[0].iter().enumerate() {
            report.add(name, *unit, figures.iter().map(|figures| figures[row].2));
        }
    }
    if daily.loads > 0 {
        empty_fields(&stage.engines, options, daily, &mut report)?;
    }
    print!("{report}");
    Ok(())
}

/// Adds objects of ten fields, of the types that common schemas have most of. Their names sort among the others.
fn widen(mappings: &mut Value) {
    let types = ["keyword", "keyword", "long", "keyword", "date", "keyword", "ip", "keyword", "boolean", "text"];
    for n in 0..EMPTY_FIELDS {
        let group = format!("{}_set{}", char::from(b'a' + (n / 100 % 26) as u8), n / 100);
        let name = format!("{group}.part{}.field{}", n / 10 % 10, n % 10);
        mappings["properties"][name] = json!({"type": types[n % types.len()]});
    }
    let properties = mappings["properties"].as_object_mut().expect("it has fields");
    properties.sort_keys();
}

fn settings() -> Value {
    json!({"number_of_shards": 1, "number_of_replicas": 0, "mapping.total_fields.limit": 10_000})
}

type Row = (&'static str, Unit, Option<f64>);

/// Each index takes the next lines, and gains a field that no other has, so no two mappings are the same.
fn many(engine: &mut Engine, data: &DataSet, options: &Options) -> Result<Vec<Row>> {
    let (name, mut client) = (format!("{}-daily", options.prefix), engine.client());
    let body = json!({"index_patterns": [format!("{name}-*")], "template": {"settings": settings(), "mappings": data.schema.mappings}});
    client.send("PUT", &format!("/_index_template/{name}"), body.to_string().as_bytes())?;
    let start = Instant::now();
    for (day, lines) in data.bulks.iter().enumerate() {
        let body = lines.replacen("\n{", &format!("\n{{\"extra{day}\":1,"), 1);
        bulk::check(client.send("POST", &format!("/{name}-{day:05}/_bulk"), body.as_bytes())?)?;
    }
    client.send("POST", &format!("/{name}-*/_refresh"), b"")?;
    let mut rows =
        vec![("create and fill one", Unit::Seconds, Some(start.elapsed().as_secs_f64() / data.bulks.len() as f64))];

    let searches = (0..2 * SEARCHES).map(|n| search(engine, &name, data, n)).collect::<Result<Vec<_>>>()?;
    rows.push((
        "search all, for the time of about two",
        Unit::Seconds,
        median(searches[SEARCHES..].iter().map(|it| it.0)),
    ));
    rows.push(("shards skipped", Unit::Count, searches[SEARCHES].1));

    thread::sleep(SETTLING);
    let before = engine.cpu_time();
    thread::sleep(IDLING);
    let used = before.zip(engine.cpu_time()).map(|(before, after)| (after - before).div_duration_f64(IDLING));
    rows.push(("CPU time in an idle second", Unit::Seconds, used));
    rows.push(("idle memory", Unit::Bytes, memory::during(engine, || Ok(()))?.1.peak()));

    // Only Ostraca is started again.
    let start = Instant::now();
    engine.freshen()?;
    let restarted = |figure: Option<f64>| figure.filter(|_| engine.product == Product::Ostraca);
    rows.push(("start again, until at rest", Unit::Seconds, restarted(Some(start.elapsed().as_secs_f64()))));
    rows.push(("first search of all", Unit::Seconds, restarted(Some(search(engine, &name, data, 0)?.0))));
    rows.push(("memory after that", Unit::Bytes, restarted(memory::during(engine, || Ok(()))?.1.peak())));

    let mut client = engine.client();
    for days in (0..data.bulks.len()).collect::<Vec<_>>().chunks(100) {
        let names: Vec<_> = days.iter().map(|day| format!("{name}-{day:05}")).collect();
        client.send("DELETE", &format!("/{}", names.join(",")), b"")?;
    }
    client.send("DELETE", &format!("/_index_template/{name}"), b"")?;
    engine.come_to_rest().map(|()| rows)
}

/// A dashboard's search of the `n`th stretch of time. Returns its seconds, and how many shards it skipped.
fn search(engine: &Engine, name: &str, data: &DataSet, n: usize) -> Result<(f64, Option<f64>)> {
    let first = n * (data.documents.len() - LINES_PER_INDEX) / (2 * SEARCHES);
    let (from, to) = (data.documents[first].0, data.documents[first + LINES_PER_INDEX - 1].0);
    let body = json!({
        "query": {"bool": {"filter": [{"range": {"@timestamp": {"gte": from, "lte": to, "format": "epoch_millis"}}}]}},
        "sort": [{"@timestamp": "desc"}],
        "aggs": {"volume": {"date_histogram": {"field": "@timestamp", "fixed_interval": "10s"}}},
    });
    let (mut client, start) = (engine.client(), Instant::now());
    let reply = client.send("POST", &format!("/{name}-*/_search"), body.to_string().as_bytes())?;
    let (seconds, reply): (_, Value) = (start.elapsed().as_secs_f64(), serde_json::from_slice(reply)?);
    let expected = data.documents.iter().filter(|(time, _)| (from..=to).contains(time)).count();
    ensure!(reply["hits"]["total"]["value"] == expected, "{engine} finds {} of {expected}", reply["hits"]["total"]);
    Ok((seconds, reply["_shards"]["skipped"].as_f64()))
}

/// Loads the same lines with and without the empty fields, in turns.
fn empty_fields(engines: &[Engine], options: &Options, daily: &Daily, report: &mut Report) -> Result<()> {
    let mut data = DataSet::logs(daily.staging.draw(daily.documents.get()))?;
    let mut mappings = [data.schema.mappings.clone(), data.schema.mappings.clone()];
    widen(&mut mappings[1]);
    let mut figures = Vec::new();
    for engine in engines {
        let mut times = [Vec::new(), Vec::new()];
        // The first load of each only warms the engine up.
        for turn in 0..2 * (1 + daily.loads) {
            data.schema.mappings = mappings[turn % 2].clone();
            let index = Index::with_settings(engine, format!("{}-wide", options.prefix), &data, settings())?;
            engine.come_to_rest()?;
            let start = Instant::now();
            bulk::send(&index, &data.bulks, options.clients.get())?;
            index.refresh()?;
            times[turn % 2].push(start.elapsed().as_secs_f64());
            ensure!(index.count()? == data.documents.len() as u64, "{engine} does not find every document");
        }
        figures.push(times.map(|times| median(times.into_iter().skip(1))));
    }
    report.section(data.title());
    report.add("bulk until searchable", Unit::Seconds, figures.iter().map(|[narrow, _]| *narrow));
    report.add(&format!("with {EMPTY_FIELDS} empty fields"), Unit::Seconds, figures.iter().map(|[_, wide]| *wide));
    report.add("the second over the first", Unit::Ratio, figures.iter().map(|&[narrow, wide]| Some(wide? / narrow?)));
    Ok(())
}
