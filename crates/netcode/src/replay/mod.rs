//! Replay files: the start data of a match, its frames, their hashes, keyframes, and any desyncs.
//!
//! A [room](crate::lockstep::Room::take_replay) writes one, and [`Replay::parse`] reads it. `docs/replays.md` has the
//! format.

mod read;

pub use read::ReplayError;

use crate::lockstep::{Desync, Frame, FrameLog, Keyframe, Start};
pub use crate::replay_blocks::FORMAT;

/// A decoded frame can be hundreds of times the size of an encoded one, so only one in this many is kept.
const LANDMARK_SPACING: u32 = 1024;

/// A recorded match.
#[derive(Clone, Debug)]
pub struct Replay {
    start: Start,
    log: FrameLog,
    hashes: Vec<Option<u32>>,
    /// Frame 0, and each that is a multiple of `LANDMARK_SPACING`.
    landmarks: Vec<Frame>,
    keyframes: Vec<(u32, Box<[u8]>)>,
    desyncs: Vec<Desync>,
    ending: Option<String>,
}

impl Replay {
    /// The match's start data.
    pub fn start(&self) -> &Start {
        &self.start
    }

    /// The number of its last whole frame.
    pub fn last_frame(&self) -> u32 {
        self.log.last().number
    }

    /// The frame number and the encoded state of every keyframe in order, the first being frame 0's.
    pub fn keyframes(&self) -> impl ExactSizeIterator<Item = (u32, &[u8])> {
        self.keyframes.iter().map(|(number, state)| (*number, &**state))
    }

    /// The latest keyframe at or before `frame`, and the frames after it, to the end of the match.
    pub fn seek(&self, frame: u32) -> (Keyframe, impl Iterator<Item = Frame>) {
        let (number, state) = &self.keyframes[self.keyframes.partition_point(|(known, _)| *known <= frame) - 1];
        let landmark = &self.landmarks[(number / LANDMARK_SPACING) as usize];
        let mut frames = self.log.frames_after(landmark);
        let frame = frames.by_ref().take((number - landmark.number) as usize).last();
        (Keyframe { frame: frame.unwrap_or_else(|| landmark.clone()), state: state.to_vec() }, frames)
    }

    /// The low half of the state's hash after `frame`. A relay has it only where its players agreed.
    pub fn hash(&self, frame: u32) -> Option<u32> {
        *self.hashes.get(frame as usize)?
    }

    /// The desyncs that the room found.
    pub fn desyncs(&self) -> &[Desync] {
        &self.desyncs
    }

    /// Why the match ended, or `None` if the file stops before that.
    pub fn ending(&self) -> Option<&str> {
        self.ending.as_deref()
    }
}
