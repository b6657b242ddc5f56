//! Times a restart after `kill -9`, with as long a log to replay as a shard can have.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::spread;
use crate::data::{DataSet, Draw};
use crate::http::Client;
use crate::options::Options;
use crate::server::Server;

/// A shard flushes once its log passes this.
const LONGEST_LOG_BYTES: u64 = 128 << 20;
const BULKS_PER_REFRESH: usize = 50;
/// A flush that is due has begun and ended by then.
const FLUSH_TIME: Duration = Duration::from_secs(4);

/// Returns the result as a sentence.
pub(super) fn measure(options: &Options, rounds: NonZeroUsize) -> Result<String> {
    let data = DataSet::logs(Draw { documents: 1_000_000, bulk_size: 2000, seed: 1 })?;
    let rounds = (0..rounds.get()).map(|_| restart(&data, options)).collect::<Result<Vec<_>>>()?;
    let Restart { log_bytes, documents, .. } = rounds[0];
    Ok(format!(
        "From the start of the process to an acknowledged write and a complete search, after kill -9 with {} MiB of \
         log ({documents} documents) to replay: {}.",
        log_bytes >> 20,
        spread(&rounds.iter().map(|round| round.seconds).collect::<Vec<_>>()),
    ))
}

struct Restart {
    log_bytes: u64,
    documents: usize,
    seconds: f64,
}

fn restart(data: &DataSet, options: &Options) -> Result<Restart> {
    let mut server = Server::start(options, &[])?;
    let mut client = Client::new(&server.url);
    // Many refreshes would lead to merges, and none to a full indexing buffer. Either makes the shard flush early.
    let index = json!({"settings": {"refresh_interval": -1}, "mappings": data.schema.mappings});
    client.send("PUT", "/logs", index.to_string().as_bytes())?;
    let shard = fs::read_dir(server.data_dir().join("shards"))?.next().context("the index has no shard")??.path();
    let checkpoint = || fs::read(shard.join("checkpoint")).ok();

    let (empty, mut documents) = (checkpoint(), 0);
    for (n, bulk) in (1..).zip(&data.bulks) {
        if size(&shard.join("log"))? + 2 * bulk.len() as u64 > LONGEST_LOG_BYTES {
            break;
        }
        client.send("POST", "/logs/_bulk", bulk.as_bytes())?;
        documents += bulk.lines().count() / 2;
        if n % BULKS_PER_REFRESH == 0 {
            client.send("POST", "/logs/_refresh", b"")?;
        }
    }
    thread::sleep(FLUSH_TIME);
    server.kill()?;
    ensure!(checkpoint() == empty, "the shard has flushed, so not all of its log would be replayed");
    let log_bytes = size(&shard.join("log"))?;

    let start = Instant::now();
    server.restart()?;
    let mut client = Client::new(&server.url);
    client.send("POST", "/logs/_doc", b"{}")?;
    let found = client.get::<Value>("/logs/_count")?["count"].take();
    let seconds = start.elapsed().as_secs_f64();
    ensure!(found == documents, "{found} of {documents} documents are there after the restart");
    Ok(Restart { log_bytes, documents, seconds })
}

fn size(directory: &Path) -> Result<u64> {
    fs::read_dir(directory)?.map(|entry| Ok(entry?.metadata()?.len())).sum()
}
