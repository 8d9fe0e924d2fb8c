//! Frames and keyframes, and the encoding of a frame as changes from the frame before.

use crate::bytes::{Malformed, Put, Reader};

/// A set of slots. Slot 1 is the lowest bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slots(pub u64);

impl Slots {
    /// Slots 1 to `players`.
    pub fn all(players: u8) -> Self {
        (1..=players).collect()
    }

    /// Whether it holds that slot.
    pub fn contains(self, slot: u8) -> bool {
        self.0 & Self::bit(slot) != 0
    }

    /// Whether it holds none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// How many it holds.
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Those that `other` does not hold.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The slots, lowest first.
    pub fn iter(self) -> impl Iterator<Item = u8> {
        (1..=(u64::BITS - self.0.leading_zeros()) as u8).filter(move |&slot| self.contains(slot))
    }

    fn bit(slot: u8) -> u64 {
        1_u64.checked_shl(slot.wrapping_sub(1).into()).unwrap_or(0)
    }
}

impl FromIterator<u8> for Slots {
    fn from_iter<I: IntoIterator<Item = u8>>(slots: I) -> Self {
        Self(slots.into_iter().fold(0, |bits, slot| bits | Self::bit(slot)))
    }
}

/// Everything that one step of the simulation is given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The first is 1.
    pub number: u32,
    /// One for each slot, so that slot 1's is `inputs[0]`.
    pub inputs: Vec<i64>,
    /// The players who are connected.
    pub present: Slots,
    /// Those who were not in the frame before.
    pub joined: Slots,
    /// Those who were in the frame before, and are not in this one.
    pub left: Slots,
}

impl Frame {
    /// Frame 0, which stands for the state before the first step.
    pub fn initial(players: u8) -> Self {
        let none = Slots::default();
        Self { number: 0, inputs: vec![0; players.into()], present: none, joined: none, left: none }
    }

    /// The frame after this one.
    pub fn followed_by(&self, inputs: Vec<i64>, present: Slots) -> Self {
        let (joined, left) = (present.without(self.present), self.present.without(present));
        Self { number: self.number + 1, inputs, present, joined, left }
    }

    pub(crate) fn write_changes(&self, before: &Self, out: &mut Vec<u8>) {
        let flips = || self.inputs.iter().zip(&before.inputs).map(|(now, before)| now ^ before);
        let changed: Slots = flips().zip(1..).filter_map(|(flip, slot)| (flip != 0).then_some(slot)).collect();
        let came_or_went = self.present.0 ^ before.present.0;
        out.put_number(changed.0 << 1 | u64::from(came_or_went != 0));
        if came_or_went != 0 {
            out.put_number(came_or_went);
        }
        flips().filter(|&flip| flip != 0).for_each(|flip| out.put_signed(flip));
    }

    /// Reads the changes that make the frame after this one.
    pub(crate) fn read_next(&self, from: &mut Reader) -> Result<Self, Malformed> {
        let head: u64 = from.number()?;
        let came_or_went: u64 = if head & 1 == 1 { from.number()? } else { 0 };
        if (head >> 1 | came_or_went) >> self.inputs.len() != 0 {
            return Err(Malformed("a frame names a slot that the match does not have"));
        }
        if self.number >= FrameLog::MAX_FRAMES {
            return Err(Malformed("there are more frames than a match can have"));
        }
        let mut inputs = self.inputs.clone();
        for slot in Slots(head >> 1).iter() {
            inputs[usize::from(slot) - 1] ^= from.signed()?;
        }
        Ok(self.followed_by(inputs, Slots(self.present.0 ^ came_or_went)))
    }
}

/// A state to go on from, without the frames before it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Keyframe {
    /// The last frame that went into it.
    pub frame: Frame,
    /// The encoded state. For frame 0 it is empty, and stands for the game's initial state.
    pub state: Vec<u8>,
}

impl Keyframe {
    pub(crate) fn initial(players: u8) -> Self {
        Self { frame: Frame::initial(players), state: Vec::new() }
    }
}

/// Every frame of a match, encoded once. Clients are sent slices of it, so a slow one costs no buffer.
#[derive(Clone, Debug)]
pub(crate) struct FrameLog {
    bytes: Vec<u8>,
    /// Where each frame ends in `bytes`, frame 0 included.
    ends: Vec<u32>,
    last: Frame,
}

impl FrameLog {
    /// A day at 60 Hz. With the largest frames that is 3.2 GB, which an end in `u32` can still count.
    pub const MAX_FRAMES: u32 = 24 * 3600 * 60;

    pub fn new(players: u8) -> Self {
        Self { bytes: Vec::new(), ends: vec![0], last: Frame::initial(players) }
    }

    pub fn last(&self) -> &Frame {
        &self.last
    }

    pub fn push(&mut self, frame: Frame) {
        frame.write_changes(&self.last, &mut self.bytes);
        self.ends.push(self.bytes.len() as u32);
        self.last = frame;
    }

    /// The frames after `after`, up to and including `through`.
    pub fn encoded(&self, after: u32, through: u32) -> &[u8] {
        &self.bytes[self.ends[after as usize] as usize..self.ends[through as usize] as usize]
    }

    /// The last frame that ends within `bytes` of the end of frame `after`.
    pub fn reach(&self, after: u32, bytes: u32) -> u32 {
        let limit = self.ends[after as usize] + bytes;
        after + self.ends[after as usize + 1..].partition_point(|&end| end <= limit) as u32
    }

    /// The frames after `base`, which is one of this log's.
    pub fn frames_after(&self, base: &Frame) -> impl Iterator<Item = Frame> + use<'_> {
        let mut rest = Reader(self.encoded(base.number, self.last.number));
        std::iter::successors(Some(base.clone()), move |frame| frame.read_next(&mut rest).ok()).skip(1)
    }
}
