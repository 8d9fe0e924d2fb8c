//! Joining the messages that come in parts. Memory follows the bytes that have come, never a declared size.

use std::collections::HashMap;

use super::frame::Part;

/// Skynet announces every queued message before it sends their parts, so many can be unfinished at once.
const MAX_UNFINISHED: usize = 16_384;

/// Why a message was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It had no start, or its parts did not add up to what that declared.
    Inconsistent,
    /// Alone, or with the other unfinished messages, it passed the limit.
    TooLarge,
}

struct Unfinished<H> {
    heading: H,
    total: usize,
    bytes: Result<Vec<u8>, Refusal>,
}

impl<H> Unfinished<H> {
    fn size(&self) -> usize {
        self.bytes.as_ref().map_or(0, Vec::len)
    }
}

/// The unfinished messages of one connection, each with a heading `H`.
pub struct Parts<H> {
    unfinished: HashMap<u32, Unfinished<H>>,
    held: usize,
    limit: usize,
}

impl<H> Parts<H> {
    pub fn new(limit: usize) -> Self {
        Parts { unfinished: HashMap::new(), held: 0, limit }
    }

    /// How many bytes the unfinished messages have.
    pub fn held(&self) -> usize {
        self.held
    }

    /// A message that cannot be taken is refused at its last part, so that it gets one answer.
    pub fn start(&mut self, session: u32, heading: H, total: u32) {
        self.remove(session);
        let total = total as usize;
        if self.unfinished.len() < MAX_UNFINISHED {
            let bytes = if total <= self.limit { Ok(Vec::new()) } else { Err(Refusal::TooLarge) };
            self.unfinished.insert(session, Unfinished { heading, total, bytes });
        }
    }

    /// Gives the outcome once the last part has come.
    pub fn add(&mut self, part: &Part) -> Option<Result<(H, Vec<u8>), Refusal>> {
        if let Some(message) = self.unfinished.get_mut(&part.session) {
            self.held -= message.size();
            if let Ok(bytes) = &mut message.bytes {
                match bytes.len() + part.bytes.len() {
                    size if size > message.total => message.bytes = Err(Refusal::Inconsistent),
                    size if size + self.held > self.limit => message.bytes = Err(Refusal::TooLarge),
                    _ => bytes.extend_from_slice(part.bytes),
                }
            }
            self.held += message.size();
        }
        part.is_last.then(|| {
            let Unfinished { heading, total, bytes } = self.remove(part.session).ok_or(Refusal::Inconsistent)?;
            bytes.and_then(|bytes| if bytes.len() == total { Ok((heading, bytes)) } else { Err(Refusal::Inconsistent) })
        })
    }

    fn remove(&mut self, session: u32) -> Option<Unfinished<H>> {
        self.unfinished.remove(&session).inspect(|message| self.held -= message.size())
    }
}
