//! Gate framing: a big-endian length, then that many bytes.

/// A frame of this size or more is refused. Only a 4-byte length can say so.
const TOO_LARGE: usize = 16 << 20;

/// Cuts one connection's bytes into frames, however they arrive.
#[derive(Debug)]
pub struct Deframer {
    header_size: usize,
    /// The start of a frame, with its header. It grows as bytes come, never by what a header claims.
    partial: Vec<u8>,
}

/// The length that a frame claimed.
#[derive(Debug, PartialEq, Eq)]
pub struct FrameTooLarge(pub usize);

impl Deframer {
    /// For lengths of `header_size` bytes.
    pub fn new(header_size: usize) -> Deframer {
        Deframer { header_size, partial: Vec::new() }
    }

    /// Whether it is between two frames.
    pub fn is_empty(&self) -> bool {
        self.partial.is_empty()
    }

    /// Gives `emit` the body of each frame that `bytes` completes.
    pub fn feed(&mut self, mut bytes: &[u8], mut emit: impl FnMut(&[u8])) -> Result<(), FrameTooLarge> {
        while !self.partial.is_empty() {
            let size = self.frame_size(&self.partial)?;
            if size == Some(self.partial.len()) {
                emit(&std::mem::take(&mut self.partial)[self.header_size..]);
                break;
            }
            if bytes.is_empty() {
                return Ok(());
            }
            let missing = size.unwrap_or(self.header_size) - self.partial.len();
            let (more, rest) = bytes.split_at(missing.min(bytes.len()));
            self.partial.extend_from_slice(more);
            bytes = rest;
        }
        while let Some((frame, rest)) = self.frame_size(bytes)?.and_then(|size| bytes.split_at_checked(size)) {
            emit(&frame[self.header_size..]);
            bytes = rest;
        }
        self.partial.extend_from_slice(bytes);
        Ok(())
    }

    /// The size, with its header, of the frame that `bytes` start with, if the header is all there.
    fn frame_size(&self, bytes: &[u8]) -> Result<Option<usize>, FrameTooLarge> {
        let Some(header) = bytes.get(..self.header_size) else { return Ok(None) };
        match header.iter().fold(0, |length, &byte| length << 8 | usize::from(byte)) {
            length if length >= TOO_LARGE => Err(FrameTooLarge(length)),
            length => Ok(Some(self.header_size + length)),
        }
    }
}
