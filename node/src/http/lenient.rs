//! Connections on which a URL may hold `<`, `>`, `"` and `` ` `` as they are, as in `?wait_for_nodes=>=3`.
//!
//! Elasticsearch takes them, and curl sends them. hyper refuses them before any handler runs, so they are
//! percent-encoded on their way to it. That needs only enough of HTTP to know where each request starts. After a body
//! of unannounced length that is not known, and the rest of the connection passes as it is. So does one that speaks HTTP/2.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// So much of a header's line is kept, which is more than those that matter here need.
const KEPT_BYTES: usize = 64;

pub(super) struct Lenient<S> {
    stream: S,
    requests: Requests,
    /// What was read and escaped, and is yet to be passed on.
    escaped: Bytes,
}

impl<S> Lenient<S> {
    pub(super) fn new(stream: S) -> Self {
        Self { stream, requests: Requests::default(), escaped: Bytes::new() }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Lenient<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.escaped.is_empty() {
            let start = buffer.filled().len();
            ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
            let Some(escaped) = self.requests.escape(&buffer.filled()[start..]) else { return Poll::Ready(Ok(())) };
            self.escaped = escaped.into();
            buffer.set_filled(start);
        }
        let length = self.escaped.len().min(buffer.remaining());
        buffer.put_slice(&self.escaped.split_to(length));
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Lenient<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

/// Follows the requests of one connection.
#[derive(Default)]
struct Requests {
    place: Place,
    /// The start of the line that is being read.
    line: Vec<u8>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    RequestLine,
    /// With the length of the body, as far as it is known.
    Headers(usize),
    /// With the bytes that are left of it.
    Body(usize),
    Unknown,
}

impl Requests {
    /// Takes the next bytes, and returns what to pass on instead if they need escapes.
    fn escape(&mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        let (mut escaped, mut copied, mut at) = (Vec::new(), 0, 0);
        while let Some(&byte) = bytes.get(at) {
            match self.place {
                Place::Unknown => break,
                Place::Body(left) => {
                    let taken = left.min(bytes.len() - at);
                    self.place = if taken == left { Place::RequestLine } else { Place::Body(left - taken) };
                    at += taken;
                    continue;
                }
                Place::RequestLine if matches!(byte, b'<' | b'>' | b'"' | b'`') => {
                    escaped.extend_from_slice(&bytes[copied..at]);
                    escaped.extend(format!("%{byte:02X}").bytes());
                    copied = at + 1;
                }
                _ if byte == b'\n' => {
                    self.place = self.place.after(&self.line);
                    self.line.clear();
                }
                _ if self.line.len() < KEPT_BYTES => self.line.push(byte.to_ascii_lowercase()),
                _ => {}
            }
            at += 1;
        }
        (copied > 0).then(|| [&escaped, &bytes[copied..]].concat())
    }
}

impl Place {
    fn after(self, line: &[u8]) -> Self {
        let is_blank = matches!(line, b"" | b"\r");
        match (self, line.strip_prefix(b"content-length:")) {
            (Self::RequestLine, _) if line.starts_with(b"pri * http/2") => Self::Unknown,
            (Self::RequestLine, _) if !is_blank => Self::Headers(0),
            (Self::Headers(length), _) if is_blank => Self::Body(length),
            (Self::Headers(_), Some(length)) => {
                let length = str::from_utf8(length.trim_ascii()).ok().filter(|_| line.len() < KEPT_BYTES);
                length.and_then(|length| length.parse().ok()).map_or(Self::Unknown, Self::Headers)
            }
            _ if line.starts_with(b"transfer-encoding:") => Self::Unknown,
            _ => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is passed on, which must not depend on how the bytes arrive.
    fn passed(sent: &str) -> String {
        let in_pieces = |size| {
            let mut requests = Requests::default();
            sent.as_bytes().chunks(size).flat_map(|piece| requests.escape(piece).unwrap_or(piece.into())).collect()
        };
        let whole: Vec<u8> = in_pieces(sent.len());
        (1..sent.len()).for_each(|size| assert_eq!(in_pieces(size), whole));
        String::from_utf8(whole).unwrap()
    }

    #[test]
    fn only_request_lines_are_escaped() {
        let rest = " HTTP/1.1\r\nETag: \"x\"\r\nContent-LENGTH: 9\r\n\r\n\"<\n\r\n\r\n>\"";
        let sent = format!("PUT /`?n=>=3{rest}\r\nGET /?q=\"a\" HTTP/1.1\n\nPUT /<{rest}");
        assert_eq!(passed(&sent), format!("PUT /%60?n=%3E=3{rest}\r\nGET /?q=%22a%22 HTTP/1.1\n\nPUT /%3C{rest}"));
    }

    #[test]
    fn nothing_changes_in_http_2() {
        let sent = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\"<\n\r\n>";
        assert_eq!(passed(sent), sent);
    }

    #[test]
    fn nothing_changes_after_a_body_of_unknown_length() {
        let padded = format!("Content-Length: {:0>60}", 20);
        for header in ["Transfer-Encoding: chunked", "Content-Length: 20, 20", &padded] {
            let sent = format!("PUT / HTTP/1.1\r\n{header}\r\n\r\n3\r\n\"a\"\r\n0\r\n\r\nGET /< HTTP/1.1\r\n\r\n");
            assert_eq!(passed(&sent), sent);
        }
    }
}
