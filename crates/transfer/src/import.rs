//! Loads a file into an index.
//!
//! One thread reads, and each worker writes the batches of its *lane* in order. An id always takes the same lane, so
//! of two lines for one document the later wins, as it would with one worker.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use crate::bulk::Batch;
use crate::client::Client;
use crate::hit::Hit;
use crate::lines::Lines;
use crate::options::Import;
use crate::progress;
use crate::tally::Tally;

struct Lane {
    batch: Batch<u64>,
    worker: SyncSender<Batch<u64>>,
}

pub(crate) fn run(options: &Import) -> Result<()> {
    let (index, start) = (options.index.as_deref().context("there is no index to import into")?, Instant::now());
    let client = Client::new(&options.access, options.pace)?;
    let path = options.file.as_deref().context("there is no file to import")?;
    let unreadable = || format!("cannot read {}", path.display());
    let (input, length) = open(path).with_context(unreadable)?;
    let lines = Lines::new(progress::of_bytes(length).wrap_read(input)).with_context(unreadable)?;

    let tally = Mutex::new(Tally::new());
    let mut outcome = thread::scope(|scope| {
        let (lanes, workers): (Vec<_>, Vec<_>) = (0..options.pace.workers)
            .map(|_| {
                let (worker, batches) = sync_channel::<Batch<u64>>(1);
                let (client, mut settle) = (&client, |line, refusal| tally.lock().settle(line, refusal));
                let work = move || batches.iter().try_for_each(|batch| batch.write(client, index, &mut settle));
                (Lane { batch: Batch::default(), worker }, scope.spawn(work))
            })
            .unzip();
        let read = deal(lines, lanes, options.bulk_size, &tally).with_context(unreadable);
        workers.into_iter().map(|worker| worker.join().expect("a worker does not panic")).fold(read, Result::and)
    });

    let tally = tally.into_inner();
    if tally.indexed > 0 && outcome.is_ok() {
        outcome = client.refresh(index);
    }
    tally.print_refusals("line", |a, b| a + 1 == *b);
    let (indexed, refused, seconds) = (tally.indexed, tally.refused(), start.elapsed().as_secs_f64());
    println!("Imported {indexed} documents into {index} in {seconds:.1} s; {refused} refused.");
    outcome.context("the import is incomplete")?;
    ensure!(refused == 0, "some lines were refused");
    Ok(())
}

fn open(path: &Path) -> io::Result<(Box<dyn Read>, Option<u64>)> {
    if path == "-" {
        return Ok((Box::new(io::stdin()), None));
    }
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok((Box::new(file), metadata.is_file().then_some(metadata.len())))
}

/// Shares the lines out among the lanes, until the file ends or a worker has failed.
fn deal(mut lines: Lines, mut lanes: Vec<Lane>, bulk_size: usize, tally: &Mutex<Tally<u64>>) -> Result<()> {
    let run = BASE64_URL_SAFE_NO_PAD.encode(&uuid::Uuid::new_v4().as_bytes()[7..]);
    // Documents without an id may take any lane, so they fill one batch after another.
    let mut filling = 0;
    while let Some((line, hit)) = lines.next_hit()? {
        let mut hit: Hit = match hit {
            Ok(hit) => hit,
            Err(fault) => {
                tally.lock().settle(line, Some(fault));
                continue;
            }
        };
        let turn = hit.id.as_ref().map_or(filling, |id| xxh3_64(id.as_bytes()) as usize) % lanes.len();
        hit.id.get_or_insert_with(|| format!("{run}{line:08x}").into());
        let Lane { batch, worker } = &mut lanes[turn];
        batch.push(line, &hit);
        if batch.bytes() >= bulk_size {
            filling += 1;
            if worker.send(std::mem::take(batch)).is_err() {
                return Ok(());
            }
        }
    }
    lanes.into_iter().for_each(|Lane { batch, worker }| drop(worker.send(batch)));
    Ok(())
}
