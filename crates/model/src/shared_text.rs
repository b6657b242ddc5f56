//! Long texts that are held many times over, the same or nearly so.
//!
//! Each daily index has the mapping of its template, and perhaps a few fields more. Its record, the state and each of
//! its checkpoints all hold that. So a text is cut where its content says, and the process keeps each piece once.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use fastcdc::v2020::FastCDC;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const PIECE_BYTES: usize = 2048;

/// By the hash of their bytes.
static PIECES: Mutex<BTreeMap<u64, Weak<Piece>>> = Mutex::new(BTreeMap::new());

/// Cheap to clone and to compare. It is stored and sent as a plain string.
#[derive(Clone, PartialEq, Eq)]
pub struct SharedText(Arc<[Arc<Piece>]>);

#[derive(PartialEq, Eq)]
struct Piece {
    hash: u64,
    bytes: Box<[u8]>,
}

fn pieces() -> MutexGuard<'static, BTreeMap<u64, Weak<Piece>>> {
    PIECES.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Piece {
    fn shared(bytes: &[u8]) -> Arc<Self> {
        let hash = xxhash_rust::xxh3::xxh3_64(bytes);
        let known = pieces().get(&hash).and_then(Weak::upgrade);
        known.filter(|known| *known.bytes == *bytes).unwrap_or_else(|| {
            let piece = Arc::new(Self { hash, bytes: bytes.into() });
            pieces().insert(hash, Arc::downgrade(&piece));
            piece
        })
    }
}

impl Drop for Piece {
    fn drop(&mut self) {
        let mut pieces = pieces();
        // A newer piece may have taken its place.
        if pieces.get(&self.hash).is_some_and(|listed| listed.strong_count() == 0) {
            pieces.remove(&self.hash);
        }
    }
}

impl SharedText {
    /// The one of `others` that has most in common with this text, if any has something.
    pub fn likest<'a, T>(&self, others: impl Iterator<Item = (&'a Self, T)>) -> Option<T> {
        let own: HashSet<_> = self.0.iter().map(|piece| piece.hash).collect();
        let likeness = |other: &Self| (other.0.iter().filter(|piece| own.contains(&piece.hash)).count(), other == self);
        let rated = others.map(|(other, value)| (likeness(other), value)).filter(|((common, _), _)| *common > 0);
        rated.max_by_key(|(likeness, _)| *likeness).map(|(_, value)| value)
    }

    pub fn text(&self) -> String {
        let bytes = self.0.iter().map(|piece| &*piece.bytes).collect::<Vec<_>>().concat();
        String::from_utf8(bytes).expect("the pieces were cut from a string")
    }
}

impl From<&str> for SharedText {
    fn from(text: &str) -> Self {
        let cuts = FastCDC::new(text.as_bytes(), PIECE_BYTES / 4, PIECE_BYTES, PIECE_BYTES * 4);
        Self(cuts.map(|cut| Piece::shared(&text.as_bytes()[cut.offset..][..cut.length])).collect())
    }
}

impl From<String> for SharedText {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Debug for SharedText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}

impl Serialize for SharedText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text())
    }
}

impl<'de> Deserialize<'de> for SharedText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn fields(prefix: &str) -> String {
        (0..3000).map(|n| format!(r#""{prefix}{n}":{{"type":"keyword"}},"#)).collect()
    }

    #[test]
    fn texts_that_differ_a_little_share_the_rest_and_leave_nothing_behind() {
        let text = fields("é");
        let (first, second) = (SharedText::from(&*text), SharedText::from(text.replace("é1500", "another")));
        let is_own = |piece: &&Arc<Piece>| !first.0.iter().any(|other| Arc::ptr_eq(piece, other));
        let own_bytes: usize = second.0.iter().filter(is_own).map(|piece| piece.bytes.len()).sum();
        assert!(own_bytes > 0 && own_bytes < text.len() / 5, "{own_bytes} of {}", text.len());

        let unlike = SharedText::from(fields("z"));
        assert_eq!(second.likest([(&unlike, 0), (&first, 1)].into_iter()), Some(1));
        assert_eq!(second.likest([(&unlike, 0)].into_iter()), None);

        let hashes: Vec<_> = first.0.iter().map(|piece| piece.hash).collect();
        drop((first, second));
        assert!(hashes.iter().all(|hash| !pieces().contains_key(hash)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 32, ..ProptestConfig::default() })]

        #[test]
        fn a_text_comes_back_whole(text in "\\PC{0,4000}") {
            prop_assert_eq!(SharedText::from(&*text).text(), text);
        }
    }
}
