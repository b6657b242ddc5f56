//! Writes the seeds of each target into its corpus.

use std::fs;

fn main() -> std::io::Result<()> {
    for target in ostraca_fuzz::TARGETS {
        let corpus = format!("{}/corpus/{}", env!("CARGO_MANIFEST_DIR"), target.name);
        fs::create_dir_all(&corpus)?;
        (target.seeds)().iter().enumerate().try_for_each(|(n, seed)| fs::write(format!("{corpus}/seed-{n}"), seed))?;
    }
    Ok(())
}
