//! Loads raw log lines through ingest pipelines: one that parses much, and one that does little.

use std::time::Instant;

use anyhow::{Result, ensure};
use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::data::DataSet;
use crate::engine::Engine;
use crate::index::Index;
use crate::options::{Options, Pipelines};
use crate::report::{Report, Unit};
use crate::stage::Stage;
use crate::work::bulk;

const CLIENTS: usize = 4;
const BULK_SIZE: usize = 2000;

pub(crate) fn run(options: &Options, pipelines: &Pipelines) -> Result<()> {
    let (stage, data) =
        (Stage::new(options, &pipelines.staging)?, DataSet::logs(pipelines.staging.draw(pipelines.documents.get()))?);
    let bulks = access_lines(&data, pipelines.staging.seed)?;
    let method = format!(
        "{} lines of an access log with about 1,000 user agents, in bulks of {BULK_SIZE} from {CLIENTS} clients, into \
         one shard. A fifth is loaded untimed first.",
        data.documents.len()
    );
    let mut report = Report::new(&method, &stage.engines);
    for (title, processors) in [("grok, date and user_agent", heavy()), ("dissect, convert and set", light())] {
        let name = format!("{}-pipeline", options.prefix);
        let loads = stage.engines.iter().map(|engine| load(engine, &name, &processors, &data, &bulks));
        let loads = loads.collect::<Result<Vec<_>>>()?;
        if let [ours, theirs] = &loads[..] {
            ensure!(ours.answer == theirs.answer, "the engines made {} and {}", ours.answer, theirs.answer);
        }
        report.section(title.to_owned());
        report.add("until acknowledged", Unit::Seconds, loads.iter().map(|load| Some(load.seconds)));
        report.add("CPU", Unit::Seconds, loads.iter().map(|load| load.cpu_seconds));
    }
    report.section("whole run".to_owned());
    let peaks = stage.engines.iter().map(|engine| Some(engine.process.as_ref()?.peak_anonymous_bytes() as f64));
    report.add("peak memory (RssAnon)", Unit::Bytes, peaks);
    print!("{report}");
    Ok(())
}

fn heavy() -> Value {
    let pattern = r#"%{IPORHOST:client_ip} - %{DATA:user} \[%{HTTPDATE:time}\] "%{WORD:method} %{NOTSPACE:path} HTTP/%{NUMBER}" %{NUMBER:status:int} %{NUMBER:bytes:long} "%{DATA}" "%{DATA:agent}""#;
    json!([
        {"grok": {"field": "message", "patterns": [pattern]}},
        {"date": {"field": "time", "formats": ["dd/MMM/yyyy:HH:mm:ss Z"]}},
        {"user_agent": {"field": "agent"}},
        {"remove": {"field": ["message", "time", "agent"]}},
    ])
}

fn light() -> Value {
    json!([
        {"dissect": {"field": "message", "pattern": r#"%{client_ip} - %{user} [%{}] "%{method} %{path} %{}" %{status} %{bytes} %{}"#}},
        {"convert": {"field": "status", "type": "integer"}},
        {"convert": {"field": "bytes", "type": "long"}},
        {"set": {"field": "level", "value": "error", "if": "ctx.status >= 500"}},
        {"remove": {"field": "message"}},
    ])
}

/// The bulks of the log documents as a web server would have written them.
fn access_lines(data: &DataSet, seed: u64) -> Result<Vec<String>> {
    let (mut rng, mut bulks) = (Rng::with_seed(seed), Vec::<String>::new());
    for (n, [action, source]) in data.actions().enumerate() {
        let fields: Value = serde_json::from_str(source)?;
        let [time, ip, user, method, path] =
            ["@timestamp", "client_ip", "user", "method", "path"].map(|name| fields[name].as_str().unwrap_or_default());
        let time = time.parse::<Timestamp>()?.strftime("%d/%b/%Y:%H:%M:%S +0000");
        let (status, bytes, agent) = (&fields["status"], &fields["bytes"], agent(&mut rng));
        let line = format!(r#"{ip} - {user} [{time}] "{method} {path} HTTP/1.1" {status} {bytes} "-" "{agent}""#);
        bulks.extend((n % BULK_SIZE == 0).then(String::new));
        bulks[n / BULK_SIZE].extend([action, &json!({"message": line}).to_string(), "\n"]);
    }
    Ok(bulks)
}

fn agent(rng: &mut Rng) -> String {
    let systems = ["Windows NT 10.0; Win64; x64", "Macintosh; Intel Mac OS X 10_15_7", "X11; Linux x86_64"];
    let most = rng.u32(1..=300);
    let (system, build) = (systems[rng.usize(..systems.len())], rng.u32(..most));
    match rng.u8(..10) {
        0 => format!("curl/8.{}.0", build % 10),
        1 | 2 => format!("Mozilla/5.0 ({system}; rv:109.0) Gecko/20100101 Firefox/{}.0", 110 + build % 30),
        _ => format!(
            "Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.6099.{build} Safari/537.36"
        ),
    }
}

struct Load {
    seconds: f64,
    cpu_seconds: Option<f64>,
    /// Aggregations over what the processors made.
    answer: Value,
}

fn load(engine: &Engine, name: &str, processors: &Value, data: &DataSet, bulks: &[String]) -> Result<Load> {
    let path = format!("/_ingest/pipeline/{name}");
    engine.client().send("PUT", &path, json!({"processors": processors}).to_string().as_bytes())?;
    let create = || {
        Index::with_settings(engine, name.to_owned(), data, json!({"number_of_shards": 1, "default_pipeline": name}))
    };
    bulk::send(&create()?, &bulks[..bulks.len().div_ceil(5)], CLIENTS)?;

    let index = create()?;
    engine.come_to_rest()?;
    let (start, cpu_before) = (Instant::now(), engine.cpu_time());
    bulk::send(&index, bulks, CLIENTS)?;
    let seconds = start.elapsed().as_secs_f64();
    let cpu_seconds = cpu_before.zip(engine.cpu_time()).map(|(before, after)| (after - before).as_secs_f64());

    index.settle()?;
    ensure!(index.count()? == data.documents.len() as u64, "{engine} does not find every line");
    let answer = summary(&index)?;
    drop(index);
    engine.client().send("DELETE", &path, b"")?;
    Ok(Load { seconds, cpu_seconds, answer })
}

fn summary(index: &Index) -> Result<Value> {
    let terms = ["status", "method", "level", "user_agent.name.keyword"]
        .map(|field| (field, json!({"terms": {"field": field, "size": 20}})));
    let greatest = ["bytes", "@timestamp"].map(|field| (field, json!({"max": {"field": field}})));
    let body = json!({"size": 0, "aggs": Value::from_iter(terms.into_iter().chain(greatest))});
    let reply: Value = serde_json::from_slice(index.engine.client().send(
        "POST",
        &index.path("_search"),
        body.to_string().as_bytes(),
    )?)?;
    let found = reply["aggregations"].as_object().into_iter().flatten();
    Ok(found.map(|(name, it)| (name, json!([it["buckets"], it["value"].as_f64()]))).collect())
}
