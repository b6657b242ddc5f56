//! Times `ostraca import` and `ostraca export` with their defaults, against each engine.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::{Bench, timed};
use crate::index::Index;
use crate::report::{Report, Unit};
use crate::server;

pub(super) fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let directory = TempDir::with_prefix_in("ostraca-bench-", &bench.options.scratch)?;
    let [input, plain, packed] = ["in.ndjson", "out.ndjson", "out.ndjson.gz"].map(|name| directory.path().join(name));
    let mut file = BufWriter::new(File::create(&input)?);
    bench.data.actions().try_for_each(|[_, source]| file.write_all(source.as_bytes()))?;
    file.into_inner()?.sync_all()?;

    let documents = bench.data.documents.len();
    let seconds = bench.each(|index| {
        let imported = {
            let spare = bench.spare(index.engine)?;
            let seconds = tool(bench, &["import"], &input, &spare)?;
            ensure!(spare.count()? == documents as u64, "the import lost documents, or doubled them");
            seconds
        };
        index.engine.come_to_rest()?;
        let [exported, compressed] = [&plain, &packed].map(|file| tool(bench, &["export", "--output"], file, index));
        let seconds = [imported, exported?, compressed?];
        let lines = memchr::memchr_iter(b'\n', &fs::read(&plain)?).count();
        ensure!(lines == documents, "the export has {lines} of {documents} documents");
        Ok(seconds)
    })?;
    report
        .section(format!("the tools: {documents} documents, {}", Unit::Bytes.show(fs::metadata(&input)?.len() as f64)));
    for (n, name) in ["import into one shard", "export", "export with gzip"].into_iter().enumerate() {
        report.add(name, Unit::Seconds, seconds.iter().map(|seconds| Some(seconds[n])));
    }
    Ok(())
}

fn tool(bench: &Bench, arguments: &[&str], file: &Path, index: &Index) -> Result<f64> {
    let mut command = Command::new(server::binary(bench.options)?);
    command.args(arguments).arg(file).args(["--url", &index.engine.url, "--index", &index.name]);
    let (seconds, output) = timed(|| Ok(command.output()?))?;
    ensure!(output.status.success(), "{} failed: {}", arguments[0], String::from_utf8_lossy(&output.stderr));
    Ok(seconds)
}
