//! One file of the log: frames, each a batch behind a fixed header.
//!
//! A frame that fails its checksum is either a torn tail or damage. Each header records how much of the log was
//! durable when it was written, which tells them apart: if a later frame says that the bad one had been fsynced, it
//! is damage. The last frame has no later one, so each fsync is followed by a *mark*: a header without a batch, which
//! the next append overwrites. A mark is not fsynced itself, and nothing but that distinction depends on it.

use std::io;
use std::sync::Arc;

use bytes::{Buf, BufMut, Bytes};

use super::Reign;
use super::batch::{Batch, Head};
use crate::disk::{self, Dir, File};
use crate::{Error, Result};

const MAGIC: &[u8; 4] = b"\xffOLG";
const HEADER_BYTES: usize = 60;
/// The checksum covers all of a frame that follows the magic and the checksum itself.
const CHECKED_FROM: usize = 8;
/// Copying so much behind its header takes less time than a second write.
const COPIED_BYTES: usize = 16 << 10;

/// Where a batch lies in its file.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) head: Head,
    offset: u64,
    pub(super) body_len: u32,
}

impl Frame {
    fn end(&self) -> u64 {
        self.body_offset() + u64::from(self.body_len)
    }

    pub(super) fn body_offset(&self) -> u64 {
        self.offset + HEADER_BYTES as u64
    }

    pub(super) fn read(&self, file: &dyn File) -> Result<Batch> {
        let mut bytes = vec![0; HEADER_BYTES + self.body_len as usize];
        file.read_at(&mut bytes, self.offset)?;
        match Header::parse(&bytes) {
            Some(_) => Ok(Batch { head: self.head, body: Bytes::from(bytes).slice(HEADER_BYTES..) }),
            None => Err(Error::damaged(format_args!("operation {} in the log fails its checksum", self.head.first))),
        }
    }
}

struct Header {
    format: u32,
    body_len: u32,
    durable: u64,
    head: Head,
}

impl Header {
    fn encode(batch: &Batch, durable: u64) -> [u8; HEADER_BYTES] {
        let mut header = [0; HEADER_BYTES];
        let mut fields = &mut header[CHECKED_FROM..];
        fields.put_u32_le(disk::FORMAT);
        fields.put_u32_le(batch.body.len() as u32);
        fields.put_u64_le(durable);
        fields.put_u64_le(batch.head.reign.0);
        fields.put_u64_le(batch.head.first);
        fields.put_u32_le(batch.head.count);
        fields.put_u128_le(batch.head.request);
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&header[CHECKED_FROM..]);
        checksum.update(&batch.body);
        header[..CHECKED_FROM].copy_from_slice([*MAGIC, checksum.finalize().to_le_bytes()].as_flattened());
        header
    }

    /// The header of the frame that `bytes` start with, if that frame is whole.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = bytes.get(..HEADER_BYTES)?.strip_prefix(MAGIC)?;
        let checksum = fields.get_u32_le();
        let header = Self {
            format: fields.get_u32_le(),
            body_len: fields.get_u32_le(),
            durable: fields.get_u64_le(),
            head: Head {
                reign: Reign(fields.get_u64_le()),
                first: fields.get_u64_le(),
                count: fields.get_u32_le(),
                request: fields.get_u128_le(),
            },
        };
        (crc32fast::hash(bytes.get(CHECKED_FROM..HEADER_BYTES + header.body_len as usize)?) == checksum)
            .then_some(header)
    }
}

pub(super) struct LogFile {
    dir: Dir,
    pub(super) handle: Arc<dyn File>,
    pub(super) first: u64,
    pub(super) frames: Vec<Frame>,
}

impl LogFile {
    /// The first operation of each file in `dir`.
    pub(super) fn list(dir: &Dir) -> io::Result<Vec<u64>> {
        dir.list(|name| name.strip_suffix(".log")?.parse().ok())
    }

    fn name(first: u64) -> String {
        format!("{first:020}.log")
    }

    /// The caller syncs the directory.
    pub(super) fn create(dir: &Dir, first: u64) -> io::Result<Self> {
        Ok(Self { dir: dir.clone(), handle: dir.create(&Self::name(first))?, first, frames: Vec::new() })
    }

    /// Reads a file and makes it durable. Only the log's last file may have a torn tail, which is cut off.
    pub(super) fn open(dir: &Dir, first: u64, is_last: bool) -> Result<Self> {
        let mut file = Self { dir: dir.clone(), handle: dir.open(&Self::name(first))?, first, frames: Vec::new() };
        let (path, bytes) = (dir.join(&Self::name(first)), disk::read_all(&*file.handle)?);
        let mut durable = first;
        while let Some(header) = Header::parse(&bytes[file.len() as usize..])
            && header.head.first == file.end()
            && header.body_len > 0
        {
            disk::check_format(&path, header.format)?;
            durable = header.durable;
            file.frames.push(Frame { head: header.head, offset: file.len(), body_len: header.body_len });
        }
        let tail = &bytes[file.len() as usize..];
        let mut later = memchr::memmem::find_iter(tail, MAGIC).filter_map(|at| Header::parse(&tail[at..]));
        if !tail.is_empty() && (!is_last || later.any(|header| header.durable > file.end())) {
            return Err(Error::damaged(format_args!("{path} fails its checksum at byte {}", file.len())));
        }
        // After an fsync has failed, the kernel may hold pages that it will not write unless they are written again.
        if let Some(unsure) = file.frames_from(durable).first().filter(|_| is_last) {
            file.handle.write_at(&bytes[unsure.offset as usize..file.len() as usize], unsure.offset)?;
        }
        file.cut(file.end())?;
        Ok(file)
    }

    pub(super) fn len(&self) -> u64 {
        self.frames.last().map_or(0, Frame::end)
    }

    pub(super) fn end(&self) -> u64 {
        self.frames.last().map_or(self.first, |frame| frame.head.end())
    }

    /// The frames from the one that holds operation `seq_no` on.
    pub(super) fn frames_from(&self, seq_no: u64) -> &[Frame] {
        &self.frames[self.frames.partition_point(|frame| frame.head.end() <= seq_no)..]
    }

    /// After an error the file may end in part of a frame, which the next append overwrites or a cut removes.
    pub(super) fn append(&mut self, batch: &Batch, durable: u64) -> io::Result<()> {
        let frame = Frame { head: batch.head, offset: self.len(), body_len: batch.body.len() as u32 };
        let header = Header::encode(batch, durable);
        if batch.body.len() <= COPIED_BYTES {
            self.handle.write_at(&[&header, &batch.body[..]].concat(), frame.offset)?;
        } else {
            self.handle.write_at(&header, frame.offset)?;
            self.handle.write_at(&batch.body, frame.body_offset())?;
        }
        self.frames.push(frame);
        Ok(())
    }

    /// Notes behind the last frame that the operations before `durable` are. A full disk may have no room for that.
    pub(super) fn mark(&self, durable: u64) {
        if !self.frames.is_empty() {
            let mark = Batch {
                head: Head { reign: Reign::default(), first: self.end(), count: 0, request: 0 },
                body: Bytes::new(),
            };
            drop(self.handle.write_at(&Header::encode(&mark, durable), self.len()));
        }
    }

    /// Drops the operations from `end` on, and makes the rest durable.
    pub(super) fn cut(&mut self, end: u64) -> io::Result<()> {
        self.frames.truncate(self.frames.len() - self.frames_from(end).len());
        self.handle.truncate(self.len())?;
        self.handle.sync()
    }

    /// Durably, so that files never come back with a gap between them.
    pub(super) fn remove(&self) -> io::Result<()> {
        self.dir.remove(&Self::name(self.first))?;
        self.dir.sync()
    }
}
