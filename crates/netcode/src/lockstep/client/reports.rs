//! What a client tells the room about its states.

use std::collections::VecDeque;

use crate::lockstep::snapshots::Snapshots;
use crate::lockstep::wire::{HASHES_PER_MESSAGE, ToRoom};
use crate::state;

/// These are sent again on a new connection, so that the first differing frame is not lost with the old one.
const HASHES_KEPT: usize = 256;

#[derive(Debug)]
pub(super) struct Reports {
    snapshots: Snapshots,
    hashes: VecDeque<(u32, u64)>,
    /// How many of `hashes` have gone out on this connection.
    sent: usize,
}

impl Reports {
    pub fn new(rate_hz: u8) -> Self {
        Self { snapshots: Snapshots::new(rate_hz), hashes: VecDeque::new(), sent: 0 }
    }

    pub fn add(&mut self, frame: u32, state: Vec<u8>) {
        self.hashes.push_back((frame, state::hash(&state)));
        if state.len() <= state::MAX_BYTES {
            self.snapshots.push(frame, state);
        }
    }

    pub fn state(&self, frame: u32) -> &[u8] {
        self.snapshots.get(frame).unwrap_or_default()
    }

    pub fn resend(&mut self) {
        self.sent = 0;
    }

    pub fn forget_hashes(&mut self) {
        self.hashes.clear();
        self.sent = 0;
    }

    pub fn write(&mut self, out: &mut Vec<u8>) {
        let runs =
            self.hashes.make_contiguous()[self.sent..].chunk_by(|one, next| one.0.checked_add(1) == Some(next.0));
        for run in runs.flat_map(|run| run.chunks(HASHES_PER_MESSAGE)) {
            ToRoom::Hashes { first_frame: run[0].0, hashes: run.iter().map(|&(_, hash)| hash).collect() }.write(out);
        }
        self.hashes.drain(..self.hashes.len().saturating_sub(HASHES_KEPT));
        self.sent = self.hashes.len();
    }
}
