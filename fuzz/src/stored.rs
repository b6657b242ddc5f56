//! What nodes write for themselves and each other. The first byte of an input says which kind it is.

use std::fs;
use std::sync::Arc;

use engine::disk::Dir;
use engine::fixture::Fixture;
use engine::{Batch, Manifest, Memory, ShardStore, Terms, Write, Writer};
use model::{Failure, Record};
use search::{Found, Plan, Request, Window};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::requests::{DOCUMENTS, mappings};
use crate::searches::searches;

const FIRST_LOG: &str = "log/00000000000000000000.log";

/// The parts of calls and replies that are more than numbers and ids.
pub fn message(input: &[u8]) -> bool {
    fn reads<T: DeserializeOwned>(bytes: &[u8]) -> bool {
        postcard::from_bytes::<T>(bytes).is_ok()
    }
    match input {
        [0, bytes @ ..] => reads::<(Plan, Window)>(bytes),
        [1, bytes @ ..] => reads::<Result<Found, Failure>>(bytes),
        [2, bytes @ ..] => reads::<(Manifest, Vec<Batch>)>(bytes),
        [_, bytes @ ..] => reads::<Vec<Write>>(bytes) | reads::<Record>(bytes) | reads::<Terms>(bytes),
        [] => false,
    }
}

pub(crate) fn messages() -> Vec<Vec<u8>> {
    let (mut fixture, mut seeds) = (written(), vec![tagged(1, &Ok::<_, Failure>(Found::default()))]);
    for search in searches() {
        let request = Request::parse(&serde_json::from_slice(&search).unwrap()).unwrap();
        seeds.push(tagged(0, &Plan::new(request, &[("pots", &fixture.mapping())]).unwrap()));
    }
    seeds.push(tagged(2, &(fixture.refresh().manifest(), batches(&fixture))));
    seeds
}

/// A copy with a log or a checkpoint of any bytes opens and replays, or is found damaged. Two of the kinds get right
/// checksums, so that what lies behind those is reached.
pub fn shard_files(input: &[u8]) -> bool {
    let temporary = tempfile::tempdir().unwrap();
    let (path, dir) = (temporary.path(), Dir::native(temporary.path()));
    ShardStore::create(&dir).unwrap();
    let is_written = match input {
        [0, bytes @ ..] => fs::write(path.join(FIRST_LOG), bytes).is_ok(),
        [1, bytes @ ..] => fs::write(path.join("checkpoint"), bytes).is_ok(),
        [2, bytes @ ..] => postcard::from_bytes::<Manifest>(bytes).is_ok_and(|it| dir.save("checkpoint", &it).is_ok()),
        [_, bytes @ ..] => postcard::from_bytes::<Vec<Batch>>(bytes)
            .is_ok_and(|batches| ShardStore::open(&dir).unwrap().replicate(0, &batches).is_ok()),
        [] => false,
    };
    let take_over = |store: ShardStore| store.lead(2).and_then(|_| Writer::open(Arc::new(store), 2, Memory::default()));
    is_written && ShardStore::open(&dir).and_then(take_over).is_ok()
}

pub(crate) fn files() -> Vec<Vec<u8>> {
    let fixture = written();
    let file = |tag, name| [vec![tag], fs::read(fixture.path().join(name)).unwrap()].concat();
    vec![file(0, FIRST_LOG), file(1, "checkpoint"), tagged(2, &Manifest::default()), tagged(3, &batches(&fixture))]
}

fn written() -> Fixture {
    let mut fixture = Fixture::new(mappings());
    DOCUMENTS.lines().take(2).for_each(|source| fixture.index("a", &serde_json::from_str(source).unwrap()));
    fixture.delete("a");
    fixture
}

fn batches(fixture: &Fixture) -> Vec<Batch> {
    ShardStore::open(&Dir::native(fixture.path())).unwrap().log().read(0, usize::MAX).unwrap().unwrap()
}

fn tagged(tag: u8, value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, vec![tag]).unwrap()
}
