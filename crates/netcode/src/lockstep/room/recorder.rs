//! Writes a replay as its match goes on. Whatever speaks of a frame is written after that frame.

use std::collections::VecDeque;

use crate::bytes::Put;
use crate::lockstep::{Desync, FrameLog, Keyframe, Start};
use crate::replay_blocks::{self, DESYNC, END, FORMAT, FRAMES, HASHES, KEYFRAME, MAGIC, START};

/// A replay waits untaken if it is kept only in case of a desync, or if its disk has failed. Its keyframes can be
/// nearly all of it, and it plays without them.
const MAX_KEYFRAME_BYTES: usize = 8 << 20;

#[derive(Debug)]
pub(super) struct Recorder {
    untaken: Vec<u8>,
    /// The keyframes' blocks are kept apart, each with its place in `untaken`.
    keyframes: VecDeque<(usize, Box<[u8]>)>,
    keyframe_bytes: usize,
    last_frame: u32,
    /// The body of a block of hashes that is still growing, and the frame that would extend it.
    hashes: Vec<u8>,
    next_hashed: u32,
}

impl Recorder {
    pub fn new(start: &Start) -> Self {
        let (mut untaken, mut body) = ([MAGIC, &[FORMAT]].concat(), Vec::new());
        start.write(&mut body);
        replay_blocks::write(&mut untaken, START, &body);
        let (keyframes, hashes) = Default::default();
        Self { untaken, keyframes, keyframe_bytes: 0, last_frame: 0, hashes, next_hashed: 0 }
    }

    /// Half of each hash is kept: that still finds the first changed frame, and halves the largest part of a file.
    pub fn hash(&mut self, log: &FrameLog, frame: u32, hash: u64) {
        if frame != self.next_hashed {
            self.catch_up(log);
        }
        if self.hashes.is_empty() {
            self.hashes.put_number(frame);
        }
        self.hashes.extend((hash as u32).to_le_bytes());
        self.next_hashed = frame + 1;
    }

    pub fn keyframe(&mut self, log: &FrameLog, keyframe: &Keyframe) {
        self.catch_up(log);
        let place = self.untaken.len();
        self.add(log, KEYFRAME, |body| {
            body.put_number(keyframe.frame.number);
            body.put_sized(&keyframe.state);
        });
        self.keyframe_bytes += self.untaken.len() - place;
        self.keyframes.push_back((place, self.untaken.split_off(place).into()));
        while self.keyframe_bytes > MAX_KEYFRAME_BYTES {
            self.keyframe_bytes -= self.keyframes.pop_front().map_or(0, |(_, block)| block.len());
        }
    }

    pub fn desync(&mut self, log: &FrameLog, desync: &Desync) {
        self.add(log, DESYNC, |body| desync.write(body));
    }

    pub fn end(&mut self, log: &FrameLog, reason: &str) {
        self.add(log, END, |body| body.put_sized(reason.as_bytes()));
    }

    pub fn take(&mut self, log: &FrameLog) -> Vec<u8> {
        self.catch_up(log);
        let untaken = std::mem::take(&mut self.untaken);
        if self.keyframes.is_empty() {
            return untaken;
        }
        let (mut whole, mut copied) = (Vec::with_capacity(untaken.len() + std::mem::take(&mut self.keyframe_bytes)), 0);
        for (place, block) in std::mem::take(&mut self.keyframes) {
            whole.extend(&untaken[copied..place]);
            whole.extend(block);
            copied = place;
        }
        whole.extend(&untaken[copied..]);
        whole
    }

    fn add(&mut self, log: &FrameLog, kind: u8, fields: impl FnOnce(&mut Vec<u8>)) {
        self.catch_up(log);
        let mut body = Vec::new();
        fields(&mut body);
        replay_blocks::write(&mut self.untaken, kind, &body);
    }

    fn catch_up(&mut self, log: &FrameLog) {
        let written = std::mem::replace(&mut self.last_frame, log.last().number);
        if written < self.last_frame {
            replay_blocks::write(&mut self.untaken, FRAMES, log.encoded(written, self.last_frame));
        }
        if !self.hashes.is_empty() {
            replay_blocks::write(&mut self.untaken, HASHES, &std::mem::take(&mut self.hashes));
        }
    }
}
