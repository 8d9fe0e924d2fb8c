//! Reads a replay file.

use std::fmt;

use super::{FORMAT, LANDMARK_SPACING, Replay};
use crate::bytes::{Malformed, Reader};
use crate::lockstep::{Desync, FrameLog, Start};
use crate::replay_blocks::{self, Block, DESYNC, END, FRAMES, HASHES, KEYFRAME, MAGIC, START};

/// Why a file cannot be read as a replay.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplayError {
    /// It does not begin as one.
    NotAReplay,
    /// A later release has written it, in this format.
    LaterFormat(u8),
    /// Something in it is wrong.
    Damaged {
        /// Where the block with the fault begins.
        offset: usize,
        /// The last frame before that block.
        last_good_frame: u32,
        /// What is wrong.
        problem: &'static str,
    },
}

impl fmt::Display for ReplayError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAReplay => write!(out, "it is not a replay"),
            Self::LaterFormat(format) => write!(out, "it is of format {format}, and this release reads up to {FORMAT}"),
            Self::Damaged { offset, last_good_frame, problem } => {
                write!(out, "it is damaged at byte {offset}, after frame {last_good_frame}: {problem}")
            }
        }
    }
}

impl std::error::Error for ReplayError {}

impl Replay {
    /// Reads a whole file. One that was cut short is read up to its last whole frame, and has no [ending](Self::ending).
    pub fn parse(file: &[u8]) -> Result<Self, ReplayError> {
        let mut from = match file.strip_prefix(MAGIC) {
            Some([FORMAT, blocks @ ..]) => Reader(blocks),
            Some(&[format, ..]) if format > FORMAT => return Err(ReplayError::LaterFormat(format)),
            _ => return Err(ReplayError::NotAReplay),
        };
        let damaged = |offset, last_good_frame| {
            move |Malformed(problem)| ReplayError::Damaged { offset, last_good_frame, problem }
        };
        let mut replay = Self::begin(&mut from).map_err(damaged(MAGIC.len() + 1, 0))?;
        loop {
            let here = damaged(file.len() - from.0.len(), replay.last_frame());
            let Some(block) = replay_blocks::read(&mut from).map_err(here)? else { return Ok(replay) };
            match replay.add(&block) {
                Err(Malformed::CUT_SHORT) if !block.is_whole => {}
                outcome => outcome.map_err(here)?,
            }
        }
    }

    fn begin(from: &mut Reader) -> Result<Self, Malformed> {
        let start = match replay_blocks::read(from)? {
            Some(Block { kind: START, body, is_whole: true }) => Start::read(&mut Reader(body))?,
            _ => return Err(Malformed("its start data is missing")),
        };
        let log = FrameLog::new(start.players);
        let (landmarks, keyframes) = (vec![log.last().clone()], vec![(0, Box::default())]);
        Ok(Self { start, log, hashes: Vec::new(), landmarks, keyframes, desyncs: Vec::new(), ending: None })
    }

    fn add(&mut self, block: &Block) -> Result<(), Malformed> {
        const OUT_OF_ORDER: Malformed = Malformed("a block is out of order");
        let mut from = Reader(block.body);
        match block.kind {
            _ if self.ending.is_some() => return Err(OUT_OF_ORDER),
            FRAMES => {
                while !from.is_empty() {
                    self.log.push(self.log.last().read_next(&mut from)?);
                    if self.last_frame().is_multiple_of(LANDMARK_SPACING) {
                        self.landmarks.push(self.log.last().clone());
                    }
                }
            }
            HASHES => {
                let first = from.number::<u32>()? as usize;
                if first < self.hashes.len().max(1) || first + from.0.len() / 4 > self.last_frame() as usize + 1 {
                    return Err(OUT_OF_ORDER);
                }
                self.hashes.resize(first, None);
                while !from.is_empty() {
                    self.hashes.push(Some(u32::from_le_bytes(from.array()?)));
                }
            }
            KEYFRAME => {
                let (number, state): (u32, _) = (from.number()?, from.sized()?.into());
                if number > self.last_frame() || self.keyframes.last().is_some_and(|(last, _)| number <= *last) {
                    return Err(OUT_OF_ORDER);
                }
                self.keyframes.push((number, state));
            }
            DESYNC => self.desyncs.push(Desync::read(&mut from)?),
            END => self.ending = Some(from.text()?.into()),
            _ => return Err(Malformed("a block is of an unknown kind")),
        }
        Ok(())
    }
}
