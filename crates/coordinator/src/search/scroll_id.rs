//! Scroll ids, as clients carry them.

use std::fmt;
use std::str::FromStr;

use model::{ContextId, Failure, Kind, NodeId};
use ring::hmac;
use search::Cursor;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use super::token::Form;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScrollId {
    pub(super) context: ContextId,
    /// The node that opened the scroll, and is likely to know where the opening id stands.
    pub(super) home: NodeId,
    pub(super) place: Place,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Place {
    /// Of the id that came with the first page. Each use of it moves on by a page.
    Opening,
    At(Progress),
    /// Of an id that came in reply to a repeated use of the opening id. A client that goes over to it had repeated
    /// that request because a reply was lost.
    Marked,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) served: u64,
    pub(super) total: u64,
    /// The place of the last hit served. `None` at the end.
    pub(super) last: Option<Cursor>,
    /// Proves that a node wrote the rest.
    seal: [u8; 16],
}

/// The secret that seals the positions of one scroll. It stays with the pins.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Signet(u128);

impl Signet {
    pub(super) fn random() -> Self {
        Self(model::random::next())
    }

    fn seal(self, served: u64, total: u64, last: Option<&Cursor>) -> [u8; 16] {
        let position = postcard::to_stdvec(&(served, total, last)).expect("a position is plain data");
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &self.0.to_le_bytes()), &position);
        *tag.as_ref().first_chunk().expect("a tag has 32 bytes")
    }
}

impl Progress {
    /// The progress after `served` of `total` hits, of which `last` was the last.
    pub(super) fn new(served: u64, total: u64, last: Option<Cursor>, signet: Signet) -> Self {
        let last = last.filter(|_| served < total);
        Self { served, total, seal: signet.seal(served, total, last.as_ref()), last }
    }

    pub(super) fn is_sealed_by(&self, signet: Signet) -> bool {
        signet.seal(self.served, self.total, self.last.as_ref())[..].ct_eq(&self.seal).into()
    }
}

impl ScrollId {
    pub(super) fn is_at_end(&self) -> bool {
        matches!(self.place, Place::At(Progress { last: None, .. }))
    }
}

impl fmt::Display for ScrollId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Form::Scroll.write(self, f)
    }
}

impl FromStr for ScrollId {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        Form::Scroll.read(text).ok_or_else(garbled)
    }
}

pub(super) fn garbled() -> Failure {
    Kind::IllegalArgument.because("cannot parse the scroll id: send it exactly as a reply gave it")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn an_id_reads_back_unless_it_was_cut_or_changed(context: u128, served: u64, at: prop::sample::Index) {
            let place = Place::At(Progress::new(served, served, None, Signet(1)));
            let id = ScrollId { context: ContextId(context), home: NodeId(7), place };
            let mut text = id.to_string();
            prop_assert_eq!(text.parse(), Ok(id));

            let at = at.index(text.len());
            prop_assert_eq!(text[..at].parse::<ScrollId>(), Err(garbled()));
            text.replace_range(at..=at, if text[at..].starts_with('A') { "B" } else { "A" });
            prop_assert_eq!(text.parse::<ScrollId>(), Err(garbled()));
        }
    }
}
