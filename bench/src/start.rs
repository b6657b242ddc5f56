//! Measures how soon a node that was killed at rest answers again, and the memory of an idle one.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::data::DataSet;
use crate::engine::Engine;
use crate::options::{Options, Start};
use crate::report::{Report, Unit, median};
use crate::stage::Stage;

const PATIENCE: Duration = Duration::from_secs(300);
const IDLING: Duration = Duration::from_secs(15);

pub(crate) fn run(options: &Options, start: &Start) -> Result<()> {
    let mut stage = Stage::new(options, &start.staging)?;
    let mut report = Report::new(&format!("Medians of {} starts.", start.rounds), &stage.engines);
    let data = DataSet::logs(start.staging.draw(start.documents.get()))?;
    report.section(data.title());
    report.add("idle memory (RssAnon), empty", Unit::Bytes, idle_memory(&stage.engines));
    let index = stage.load(&data, &json!({"number_of_shards": 1}))?;
    report.add("idle memory after the load", Unit::Bytes, idle_memory(&stage.engines));

    let mut seconds = Vec::new();
    for engine in &mut stage.engines {
        let rounds = (0..start.rounds.get()).map(|_| round(engine, &index, &data, start));
        seconds.push(median(rounds.collect::<Result<Vec<_>>>()?));
    }
    report.add("start to first answer", Unit::Seconds, seconds);
    report.add("idle memory after that", Unit::Bytes, idle_memory(&stage.engines));
    print!("{report}");
    Ok(())
}

fn idle_memory(engines: &[Engine]) -> Vec<Option<f64>> {
    thread::sleep(IDLING);
    engines.iter().map(|engine| Some(engine.process.as_ref()?.anonymous_bytes()? as f64)).collect()
}

/// The answer is the newest lines, with the count of all.
fn round(engine: &mut Engine, index: &str, data: &DataSet, start: &Start) -> Result<f64> {
    let search = json!({"sort": [{data.schema.fields.axis: "desc"}], "track_total_hits": true}).to_string();
    engine.kill()?;
    let began = Instant::now();
    engine.revive(start.restart_opensearch.as_deref())?;
    let mut client = engine.client();
    loop {
        let reply = client.send("POST", &format!("/{index}/_search"), search.as_bytes());
        let reply = reply.ok().and_then(|reply| serde_json::from_slice::<Value>(reply).ok());
        if reply.is_some_and(|reply| reply["hits"]["total"]["value"] == data.documents.len()) {
            let seconds = began.elapsed().as_secs_f64();
            return engine.come_to_rest().map(|()| seconds);
        }
        ensure!(began.elapsed() < PATIENCE, "{engine} does not find its documents again");
        thread::sleep(began.elapsed() / 100);
    }
}
