use std::fs;
use std::path::{Path, PathBuf};

use model::Term;

use super::*;

const FRAME_BYTES: usize = 70;

fn batch(term: Term, first: u64) -> Batch {
    Batch {
        head: Head { reign: Reign::new(term, 0), first, count: 2, request: first.into() },
        body: vec![first as u8; 10].into(),
    }
}

fn open(dir: &Path) -> Result<Log> {
    Log::open(Dir::native(dir), 0, Terms::default())
}

/// A log of three batches in term 1, with an fsync after each or only after the last.
fn three_batches(sync_each: bool) -> (tempfile::TempDir, PathBuf) {
    let dir = tempfile::tempdir().unwrap();
    Log::create(&Dir::native(dir.path()), 0).unwrap();
    let log = open(dir.path()).unwrap();
    for first in [0, 2, 4] {
        assert!(log.append(&batch(1, first)).unwrap());
        if sync_each {
            assert_eq!(log.sync().unwrap(), first + 2);
        }
    }
    let path = dir.path().join(format!("{:020}.log", 0));
    (dir, path)
}

fn flip(path: &Path, at: usize) {
    let mut bytes = fs::read(path).unwrap();
    bytes[at] ^= 1;
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_log_cut_at_any_byte_keeps_its_whole_batches() {
    let (dir, path) = three_batches(true);
    let bytes = fs::read(&path).unwrap();
    for len in (0..=bytes.len()).step_by(7) {
        fs::write(&path, &bytes[..len]).unwrap();
        let log = open(dir.path()).unwrap();
        let whole: Vec<_> = (0..len / FRAME_BYTES).map(|n| batch(1, 2 * n as u64)).collect();
        assert_eq!(log.read(0, usize::MAX).unwrap(), Some(whole));
        assert!(log.append(&batch(2, log.end())).unwrap());
    }
}

#[test]
fn a_bad_batch_is_damage_only_if_it_had_been_fsynced() {
    for (sync_each, at) in
        [true, false].into_iter().flat_map(|sync| (0..3 * FRAME_BYTES).step_by(11).map(move |at| (sync, at)))
    {
        let (dir, path) = three_batches(sync_each);
        flip(&path, at);
        match open(dir.path()) {
            Ok(log) => assert_eq!((sync_each, log.end()), (false, (at / FRAME_BYTES * 2) as u64)),
            Err(error) => assert!(sync_each && matches!(error, Error::Damaged(_))),
        }
    }
}

#[test]
fn the_last_batch_is_known_to_be_fsynced_after_opening_too_and_a_bad_mark_is_no_damage() {
    let (dir, path) = three_batches(true);
    flip(&path, 3 * FRAME_BYTES + 20);
    assert_eq!(open(dir.path()).unwrap().end(), 6);
    flip(&path, 3 * FRAME_BYTES - 1);
    assert!(matches!(open(dir.path()), Err(Error::Damaged(_))));
}

#[test]
fn aligning_cuts_a_differing_tail_for_good_but_nothing_committed() {
    let (dir, _) = three_batches(true);
    let log = open(dir.path()).unwrap();
    let mut primary = log.terms_up_to(2);
    primary.extend(Reign::new(2, 0), 2);

    assert_eq!(log.align(&primary, 4).unwrap(), None);
    assert_eq!(log.end(), 6);
    assert_eq!(log.align(&primary, 2).unwrap(), Some(2));
    assert_eq!(open(dir.path()).unwrap().end(), 2);
}

#[test]
fn a_log_that_is_trimmed_past_its_end_starts_again_there() {
    let (dir, _) = three_batches(true);
    let log = open(dir.path()).unwrap();
    log.trim(40, &Terms::default()).unwrap();
    assert_eq!((log.end(), log.read(0, 1).unwrap()), (40, None));
    assert!(!log.append(&batch(1, 6)).unwrap());
    assert!(matches!(open(dir.path()), Err(Error::Damaged(_))));
}

#[test]
fn any_bytes_read_as_operations_or_as_damage() {
    let mut rng = fastrand::Rng::with_seed(1);
    let decoded = (0..20_000).filter(|_| {
        let body: Vec<u8> =
            (0..rng.usize(..40)).map(|_| if rng.u8(..8) == 0 { rng.u8(..) } else { rng.u8(..2) }).collect();
        let head = Head { count: [1, 2, u32::MAX][rng.usize(..3)], ..batch(1, 0).head };
        let outcome = Batch { head, body: body.into() }.decode().map(drop);
        assert!(matches!(outcome, Ok(()) | Err(Error::Damaged(_))));
        outcome.is_ok()
    });
    assert!(decoded.count() > 0);
}
