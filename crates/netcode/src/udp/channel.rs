//! One KCP stream, guarded against what its peer sends.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use kcp::Kcp;

use super::{Datagram, MAX_DATAGRAM, TICK};
use crate::bytes::{Malformed, Reader};

const MTU: usize = MAX_DATAGRAM - Datagram::HEAD;
/// The `kcp` crate's arithmetic overflows on times and sequence numbers that are far apart. A stream's own stay below
/// this for three days, and is closed if either side's do not.
const MAX_NUMBER: u32 = 1 << 28;
/// With more segments waiting, about 4 MiB, the peer is taken to have stopped reading.
const MAX_BACKLOG: usize = 4096;
const ACK: u8 = 82;

struct Output {
    cookie: u64,
    datagrams: Sender<Vec<u8>>,
}

impl Write for Output {
    fn write(&mut self, segments: &[u8]) -> io::Result<usize> {
        self.datagrams.send(Datagram::Segments { cookie: self.cookie, segments }.encode()).map_err(io::Error::other)?;
        Ok(segments.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An error says why the stream must end.
#[derive(Debug)]
pub(super) struct Channel {
    kcp: Kcp<Output>,
    datagrams: Receiver<Vec<u8>>,
    opened_at: Duration,
}

impl Channel {
    pub fn new(conversation: u32, cookie: u64, now: Duration) -> Self {
        let (sender, datagrams) = mpsc::channel();
        let mut kcp = Kcp::new_stream(conversation, Output { cookie, datagrams: sender });
        // KCP's own fast mode: resend after two later segments are acknowledged, with no congestion window.
        kcp.set_nodelay(true, TICK.as_millis() as i32, 2, true);
        kcp.set_wndsize(128, 128);
        kcp.set_mtu(MTU).expect("the MTU is above KCP's least");
        Self { kcp, datagrams, opened_at: now }
    }

    /// Gives the bytes of the stream that these segments complete.
    pub fn receive(&mut self, segments: &[u8], now: Duration) -> Result<Vec<u8>, &'static str> {
        check(segments, self.advance(now)?).map_err(|Malformed(problem)| problem)?;
        self.kcp.input(segments).map_err(|_| "KCP has refused a segment")?;
        let (mut bytes, mut piece) = (Vec::new(), [0; MTU]);
        while let Ok(size) = self.kcp.recv(&mut piece) {
            bytes.extend(&piece[..size]);
        }
        Ok(bytes)
    }

    pub fn queue(&mut self, bytes: &[u8]) -> Result<(), &'static str> {
        let is_queued = bytes.chunks(32 * MTU).all(|piece| self.kcp.send(piece).is_ok());
        if is_queued && self.kcp.wait_snd() <= MAX_BACKLOG { Ok(()) } else { Err("too much is unsent") }
    }

    /// Sends what is new, what is to be resent, and the acknowledgements.
    pub fn flush(&mut self, now: Duration) -> Result<(), &'static str> {
        self.advance(now)?;
        if self.kcp.flush().is_err() || self.kcp.is_dead_link() {
            return Err("the peer has stopped answering");
        }
        Ok(())
    }

    pub fn next_datagram(&mut self) -> Option<Vec<u8>> {
        self.datagrams.try_recv().ok()
    }

    pub fn is_drained(&self) -> bool {
        self.kcp.wait_snd() == 0
    }

    fn advance(&mut self, now: Duration) -> Result<u32, &'static str> {
        let age_ms = u32::try_from(now.saturating_sub(self.opened_at).as_millis()).unwrap_or(u32::MAX);
        if age_ms >= MAX_NUMBER || self.kcp.update(age_ms).is_err() {
            return Err("the stream is too old");
        }
        Ok(age_ms)
    }
}

fn check(segments: &[u8], age_ms: u32) -> Result<(), Malformed> {
    if segments.len() > MTU {
        return Err(Malformed("a datagram is over 1,200 bytes"));
    }
    let mut from = Reader(segments);
    while !from.is_empty() {
        let [_, _, _, _, command, fragment, _, _] = from.array()?;
        let mut number = || from.array().map(u32::from_le_bytes);
        let (time, sequence, unacknowledged, size) = (number()?, number()?, number()?, number()?);
        from.take(size as usize)?;
        let latest = if command == ACK { age_ms } else { MAX_NUMBER };
        if fragment != 0 || time > latest || sequence.max(unacknowledged) >= MAX_NUMBER {
            return Err(Malformed("a segment has a field out of range"));
        }
    }
    Ok(())
}
