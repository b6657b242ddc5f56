//! The bytes of calls and replies, in postcard.

use model::{ClusterId, Failure, Kind, NodeId};
use serde::{Deserialize, Serialize};

use super::MAX_MESSAGE_BYTES;
use crate::Result;

/// Raised by any change to a message.
pub(super) const PROTOCOL: u32 = 4;

/// Comes before each call. Pods reuse addresses, so the receiver checks that it is the one meant.
#[derive(Serialize, Deserialize)]
pub(super) struct Envelope<'a> {
    pub(super) protocol: u32,
    pub(super) cluster: ClusterId,
    pub(super) to: NodeId,
    pub(super) call: &'a str,
}

pub(super) fn encode(message: &impl Serialize) -> Result<Vec<u8>> {
    let len = postcard::serialize_with_flavor(message, postcard::ser_flavors::Size::default()).map_err(garbled)?;
    if len > MAX_MESSAGE_BYTES {
        return Err(Kind::TooLarge.because(format_args!("a message of {len} bytes is too large to send between nodes")));
    }
    postcard::to_extend(message, Vec::with_capacity(len)).map_err(garbled)
}

pub(super) fn encode_reply<T: Serialize>(reply: &Result<T>) -> Vec<u8> {
    encode(reply).or_else(|failure| encode(&Err::<(), _>(failure))).unwrap_or_default()
}

/// It reads as the reply to any call.
pub(super) fn encode_failure(failure: Failure) -> Vec<u8> {
    encode_reply(&Err::<(), _>(failure))
}

pub(super) fn garbled(error: postcard::Error) -> Failure {
    Kind::Internal.because(format_args!("a message between nodes is garbled: {error}"))
}
