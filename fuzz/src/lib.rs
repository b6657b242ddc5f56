//! What is fuzzed: for each parser, a function that takes any bytes, and inputs to start from.
//!
//! A function returns whether its input was accepted. It panics if the parser does, or blames the node for bad input.
//! `fuzz/run` drives them with libFuzzer, and the test here with seeded damage.

mod requests;
mod searches;
mod stored;

use model::{Failure, Kind};

pub use self::requests::{bulk, context_id, date_math, document, script};
pub use self::searches::{query_string, search};
pub use self::stored::{message, shard_files};

pub struct Target {
    pub name: &'static str,
    pub check: fn(&[u8]) -> bool,
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 9] = [
    Target { name: "bulk", check: bulk, seeds: requests::bulks },
    Target { name: "context_id", check: context_id, seeds: requests::context_ids },
    Target { name: "date_math", check: date_math, seeds: requests::dates },
    Target { name: "document", check: document, seeds: requests::documents },
    Target { name: "message", check: message, seeds: stored::messages },
    Target { name: "query_string", check: query_string, seeds: searches::query_strings },
    Target { name: "script", check: script, seeds: requests::scripts },
    Target { name: "search", check: search, seeds: searches::searches },
    Target { name: "shard_files", check: shard_files, seeds: stored::files },
];

/// 2024-03-01T12:00:00Z.
const NOW_MS: i64 = 1_709_294_400_000;

#[track_caller]
fn is_accepted<T>(outcome: Result<T, impl Into<Failure>>) -> bool {
    let failure = outcome.err().map(Into::into);
    // That refusal has 503, as in OpenSearch.
    let is_refusal = |failure: &Failure| failure.kind.class().0 < 500 || failure.kind == Kind::TooManyBuckets;
    assert!(failure.as_ref().is_none_or(is_refusal), "{failure:?}");
    failure.is_none()
}

fn owned<'a>(seeds: impl IntoIterator<Item = &'a str>) -> Vec<Vec<u8>> {
    seeds.into_iter().map(Vec::from).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    /// Changes a byte, cuts a stretch out, or puts one in from another seed.
    fn damage(rng: &mut fastrand::Rng, seeds: &[Vec<u8>]) -> Vec<u8> {
        let (mut input, donor) = (seeds[rng.usize(..seeds.len())].clone(), &seeds[rng.usize(..seeds.len())]);
        let (at, from) = (rng.usize(..input.len()), rng.usize(..donor.len()));
        match rng.u8(..3) {
            0 => input[at] = rng.u8(..),
            1 => drop(input.drain(at..input.len().min(at + rng.usize(1..8)))),
            _ => drop(input.splice(at..at, donor[from..].iter().copied().take(rng.usize(1..12)))),
        }
        input
    }

    #[test]
    fn each_parser_takes_its_seeds_and_takes_or_refuses_them_damaged() {
        for Target { name, check, seeds } in TARGETS {
            let (seeds, mut rng) = (seeds(), fastrand::Rng::with_seed(1));
            seeds.iter().for_each(|seed| assert!(check(seed), "{name}: {}", seed.escape_ascii()));
            let accepted = (0..500).filter(|_| check(&damage(&mut rng, &seeds))).count();
            assert!((1..500).contains(&accepted), "{name}: {accepted}");
        }
    }

    #[test]
    fn what_was_once_found_stays_mended() {
        let list =
            |directory: &Path| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
        for directory in list(&Path::new(env!("CARGO_MANIFEST_DIR")).join("found")) {
            let target = TARGETS.into_iter().find(|target| directory.ends_with(target.name));
            let check = target.unwrap_or_else(|| panic!("{} is of no target", directory.display())).check;
            for finding in list(&directory) {
                check(&fs::read(finding).unwrap());
            }
        }
    }
}
