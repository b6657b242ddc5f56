//! Calls and replies on a TCP connection: a length, then that many bytes of postcard.
//!
//! A connection carries one call at a time. So a file or a large batch never delays a heartbeat, and closing the
//! connection is all that cancelling takes.

use std::io;

use model::{ClusterId, NodeId};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

/// Raised by any change to a message.
pub(super) const PROTOCOL: u32 = 1;

const MAX_FRAME_BYTES: usize = 1 << 30;

/// Comes before each call. Pods reuse addresses, so the receiver checks that it is the one meant.
#[derive(Serialize, Deserialize)]
pub(super) struct Envelope<'a> {
    pub(super) protocol: u32,
    pub(super) cluster: ClusterId,
    pub(super) to: NodeId,
    pub(super) call: &'a str,
}

/// A message, ready to send.
pub(super) struct Frame(Vec<u8>);

impl Frame {
    pub(super) fn new(message: &impl Serialize) -> io::Result<Self> {
        let len = postcard::serialize_with_flavor(message, postcard::ser_flavors::Size::default())
            .map_err(io::Error::other)?;
        check_len(len)?;
        let mut bytes = Vec::with_capacity(4 + len);
        bytes.extend((len as u32).to_le_bytes());
        postcard::to_extend(message, bytes).map(Self).map_err(io::Error::other)
    }
}

fn check_len(len: usize) -> io::Result<()> {
    if len > MAX_FRAME_BYTES { Err(io::Error::other(format!("a message of {len} bytes is too large"))) } else { Ok(()) }
}

pub(super) struct Connection(BufReader<TcpStream>);

impl Connection {
    pub(super) fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Whether an idle connection is still open, as far as this side has heard.
    pub(super) fn is_open(&self) -> bool {
        self.0.get_ref().try_read(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    pub(super) async fn send(&mut self, Frame(bytes): Frame) -> io::Result<()> {
        self.0.write_all(&bytes).await
    }

    pub(super) async fn receive(&mut self) -> io::Result<Vec<u8>> {
        let len = self.0.read_u32_le().await? as usize;
        check_len(len)?;
        // A length alone reserves little: the buffer grows as the bytes arrive.
        let mut bytes = Vec::with_capacity(len.min(8 << 20));
        (&mut self.0).take(len as u64).read_to_end(&mut bytes).await?;
        if bytes.len() == len { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}
