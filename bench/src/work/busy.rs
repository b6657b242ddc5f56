//! Has many clients search an index as fast as they can, while another writes to it at a steady pace.
//!
//! The engines refresh at different moments, so their answers are not compared.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use memchr::memmem;
use serde_json::Value;

use super::{bulk, share_out};
use crate::data::DataSet;
use crate::http::excerpt;
use crate::index::Index;
use crate::options::Options;
use crate::queries::{self, Generator};

const CLIENTS: usize = 16;
const DOCUMENTS_PER_SECOND: f64 = 5000.0;
const UNTIMED: Duration = Duration::from_secs(5);
const TIMED: Duration = Duration::from_secs(10);
const MOST_SEARCHES: usize = 400_000;

pub(super) struct Service {
    pub searches_per_second: f64,
    /// In seconds.
    pub percentile_99: Option<f64>,
    /// It falls short of the pace if bulks take too long.
    pub documents_per_second: f64,
}

pub(super) fn measure(indices: &[Index], data: &DataSet, options: &Options) -> Result<Vec<Service>> {
    let mut bodies = queries::distinct(any_search, data, options.seed, MOST_SEARCHES);
    // The kinds with few values ran out first.
    Rng::with_seed(options.seed).shuffle(&mut bodies);
    indices.iter().map(|index| serve(index, &bodies, data)).collect()
}

fn any_search(data: &DataSet, rng: &mut Rng) -> Value {
    let kinds: [Generator; 6] = [
        queries::match_or,
        queries::bool,
        queries::phrase,
        queries::sort_by_time,
        queries::sort_by_number,
        queries::terms_aggregation,
    ];
    kinds[rng.usize(..kinds.len())](data, rng)
}

fn serve(index: &Index, bodies: &[String], data: &DataSet) -> Result<Service> {
    let (path, start) = (index.path("_search?request_cache=false"), Instant::now());
    let (searches, documents_per_second) = thread::scope(|scope| {
        let writer = scope.spawn(|| write(index, data, start));
        let searches = share_out(index.engine, bodies, CLIENTS, |client, body| {
            let began = start.elapsed();
            let reply = client.send("POST", &path, body.as_bytes())?;
            let says = |text: &str| memmem::find(reply, text.as_bytes()).is_some();
            ensure!(says(r#""timed_out":false"#) && says(r#""failed":0"#), "a partial answer: {}", excerpt(reply));
            Ok((began < UNTIMED + TIMED).then(|| began..start.elapsed()))
        });
        anyhow::Ok((searches?, writer.join().expect("a client does not panic")?))
    })?;
    index.settle()?;

    let timed = Vec::from_iter(searches.iter().filter(|search| search.start >= UNTIMED));
    let span = timed.iter().map(|search| search.end - UNTIMED).max().unwrap_or(TIMED);
    let mut times = Vec::from_iter(timed.iter().map(|search| search.end - search.start));
    times.sort_unstable();
    Ok(Service {
        searches_per_second: times.len() as f64 / span.as_secs_f64(),
        percentile_99: times.get(times.len() * 99 / 100).map(Duration::as_secs_f64),
        documents_per_second,
    })
}

fn write(index: &Index, data: &DataSet, start: Instant) -> Result<f64> {
    let (mut client, mut written) = (index.engine.client(), 0.0);
    for body in data.bulks.iter().cycle().take_while(|_| start.elapsed() < UNTIMED + TIMED) {
        bulk::check(client.send("POST", &index.path("_bulk"), body.as_bytes())?)?;
        written += (body.lines().count() / 2) as f64;
        thread::sleep(Duration::from_secs_f64(written / DOCUMENTS_PER_SECOND).saturating_sub(start.elapsed()));
    }
    Ok(written / start.elapsed().as_secs_f64())
}
