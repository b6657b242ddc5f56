//! Writes the documents of an index to a file.
//!
//! Each worker compresses its own pages. A gzip file may be any number of members, one after another.

use std::fs::File;
use std::io::{self, Write};
use std::time::Instant;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use parking_lot::Mutex;

use crate::client::Client;
use crate::hit::Hit;
use crate::options::Export;
use crate::progress;
use crate::scroll::{Scan, Slice};

pub(crate) fn run(options: &Export) -> Result<()> {
    let (index, start) = (&options.index, Instant::now());
    let client = Client::new(&options.access, options.pace)?;
    let scan = Scan { client: &client, indices: index, query: options.query.as_ref(), page_size: options.page_size };
    // First, so that a mistake in the command leaves an older file as it is.
    let count = scan.count()?;

    let path = options.output.as_deref().filter(|&path| path != "-");
    let gzip = options.gzip || path.is_some_and(|path| path.extension().is_some_and(|extension| extension == "gz"));
    let output: Mutex<Box<dyn Write + Send>> = Mutex::new(match path {
        Some(path) => Box::new(File::create(path).with_context(|| format!("cannot create {}", path.display()))?),
        None => Box::new(io::stdout()),
    });
    let bar = progress::of_documents(index, count);
    let write = |(): &mut (), hits: &[Hit]| {
        let page = render(hits, index, gzip)?;
        output.lock().write_all(&page).context("cannot write the output")?;
        bar.inc(hits.len() as u64);
        Ok(())
    };
    let max = count.div_ceil(options.page_size.into()).clamp(1, options.pace.workers.into()) as u32;
    let outcome = scan.read((0..max).map(|id| Slice { id, max }).collect(), max, write, |_, ()| Ok(()));
    let outcome = outcome.and_then(|()| output.lock().flush().context("cannot write the output"));

    let exported = bar.position();
    bar.finish_and_clear();
    match outcome {
        // The reader has all that it wants.
        Err(error) if is_broken_pipe(&error) => {}
        Err(error) => {
            return Err(error.context(format!("the export is incomplete, at {exported} of {count} documents")));
        }
        Ok(()) => eprintln!("Exported {exported} documents from {index} in {:.1} s.", start.elapsed().as_secs_f64()),
    }
    Ok(())
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn render(hits: &[Hit], index: &str, gzip: bool) -> io::Result<Vec<u8>> {
    let mut lines = Vec::new();
    hits.iter().for_each(|hit| hit.write_line(index, &mut lines));
    if !gzip {
        return Ok(lines);
    }
    let mut member = GzEncoder::new(Vec::new(), Compression::new(3));
    member.write_all(&lines)?;
    member.finish()
}
