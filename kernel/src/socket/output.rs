//! Bytes that wait for room in the system's send buffer.

use std::collections::VecDeque;
use std::io::IoSlice;
use std::net::SocketAddr;
use std::ops::Deref;

use crate::Body;

/// The owner is warned at this many queued bytes, and then at each doubling.
const FIRST_WARNING: usize = 1 << 20;

/// Bytes to send. Borrowed ones are copied only if they have to wait.
pub enum Data<'a> {
    /// Lent for the call.
    Borrowed(&'a [u8]),
    /// Given to the node.
    Owned(Body),
}

impl Deref for Data<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Data::Borrowed(bytes) => bytes,
            Data::Owned(body) => body,
        }
    }
}

/// Which queue a write joins. No write is ever split by another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// In order.
    Normal,
    /// Begun only when no normal write waits.
    Low,
}

pub(super) struct Chunk {
    pub body: Body,
    /// Set for a datagram.
    pub to: Option<SocketAddr>,
}

#[derive(Default)]
pub(super) struct Output {
    normal: VecDeque<Chunk>,
    low: VecDeque<Chunk>,
    /// How much of the first normal chunk has gone.
    sent: usize,
    size: usize,
    /// The size that earns the next warning, or zero if none has been given.
    next_warning: usize,
}

impl Output {
    pub fn is_empty(&self) -> bool {
        self.normal.is_empty() && self.low.is_empty()
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The memory that it holds, which for many tiny writes is far more than their bytes.
    pub fn weight(&self) -> usize {
        self.size + (self.normal.len() + self.low.len()) * size_of::<Chunk>()
    }

    /// Queues `data`, whose first `sent` bytes have gone already; that can only be if nothing was queued.
    pub fn push(&mut self, data: Data, sent: usize, priority: Priority, to: Option<SocketAddr>) {
        self.size += data.len() - sent;
        let body = match data {
            Data::Borrowed(bytes) => Body::copy(&bytes[sent..]),
            Data::Owned(body) => {
                self.sent += sent;
                body
            }
        };
        let queue = if priority == Priority::Low && sent == 0 { &mut self.low } else { &mut self.normal };
        queue.push_back(Chunk { body, to });
    }

    /// The chunk to send next.
    pub fn front(&self) -> Option<&Chunk> {
        self.normal.front().or(self.low.front())
    }

    /// The bytes to send next, as many pieces as are worth one system call.
    pub fn slices(&self) -> Vec<IoSlice<'_>> {
        let chunks = self.normal.iter().chain(&self.low).take(256).enumerate();
        chunks.map(|(index, chunk)| IoSlice::new(&chunk.body[if index == 0 { self.sent } else { 0 }..])).collect()
    }

    /// Forgets the first `count` bytes, or one empty datagram.
    pub fn consume(&mut self, count: usize) {
        self.size -= count;
        self.sent += count;
        while let Some(chunk) = self.normal.pop_front().or_else(|| self.low.pop_front()) {
            if self.sent < chunk.body.len() {
                // Whatever its priority, a chunk that has begun goes first.
                self.normal.push_front(chunk);
                break;
            }
            self.sent -= chunk.body.len();
            if self.sent == 0 {
                break;
            }
        }
    }

    /// The KiB to report, if the queue has passed a mark or has drained since a warning.
    pub fn take_warning(&mut self) -> Option<i32> {
        if self.size >= self.next_warning.max(FIRST_WARNING) {
            self.next_warning = (self.size + 1).next_power_of_two();
        } else if self.is_empty() && self.next_warning != 0 {
            self.next_warning = 0;
        } else {
            return None;
        }
        Some(self.size.div_ceil(1024).try_into().unwrap_or(i32::MAX))
    }
}
