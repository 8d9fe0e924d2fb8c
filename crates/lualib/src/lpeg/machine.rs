//! The backtracking machine. It never recurses or calls Lua: it stops, and can be run again from where it was.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::byte_set::ByteSet;
use super::tree::Problem;

/// Instructions and bytes between two returns to Lua, where the monitor can stop a match that takes forever.
const SLICE: isize = 1 << 20;
const MAX_CAPTURES: usize = 1 << 23;
/// A machine keeps room for this many frames and events between matches.
const KEPT_ROOM: usize = 256;

pub enum Op {
    Text(Arc<[u8]>),
    Any(usize),
    Set(ByteSet),
    /// As many bytes of the set as there are.
    Span(ByteSet),
    CodePoint(RangeInclusive<u32>),
    Back(usize),
    /// Opens a choice point: a failure goes on at the target, from the present position.
    Try(usize),
    /// As `Try` if the next byte is in the set, and otherwise a jump.
    TryIf(ByteSet, usize),
    /// Drops the choice point and jumps.
    Commit(usize),
    /// Drops the choice point and fails.
    Reject,
    Jump(usize),
    Call(usize),
    Return,
    Open(i64),
    Close,
    /// Closes a match-time capture, and stops for its verdict.
    Ask,
    Accept,
}

impl Op {
    pub fn target(&mut self) -> Option<&mut usize> {
        match self {
            Op::Try(to) | Op::TryIf(_, to) | Op::Commit(to) | Op::Jump(to) | Op::Call(to) => Some(to),
            _ => None,
        }
    }
}

/// The start of a capture, with its tag, or the end of the innermost one.
#[derive(Clone, Copy)]
pub struct Event {
    pub tag: Option<i64>,
    pub position: usize,
}

enum Frame {
    Call { next: usize },
    Choice { next: usize, position: usize, events: usize },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Matched,
    Failed,
    /// The slice is used up.
    Paused,
    /// It needs [`Machine::accept`] or [`Machine::refuse`].
    Asking,
}

#[derive(Default)]
pub struct Machine {
    pub position: usize,
    pub events: Vec<Event>,
    /// How many of `events` are unchanged since this was last set.
    pub unchanged: usize,
    next: usize,
    frames: Vec<Frame>,
    max_frames: usize,
    refused: bool,
}

impl Machine {
    pub fn start(&mut self, position: usize, max_frames: usize) {
        self.clear();
        (self.position, self.max_frames, self.next, self.refused) = (position, max_frames, 0, false);
    }

    pub fn clear(&mut self) {
        self.forget_events(0);
        self.frames.clear();
        self.events.shrink_to(KEPT_ROOM);
        self.frames.shrink_to(KEPT_ROOM);
    }

    /// Goes on at `position` after the match-time capture that begins at event `opening`. What was nested in it is
    /// forgotten, and so is the capture itself unless it `has_values`.
    pub fn accept(&mut self, position: usize, opening: usize, has_values: bool) {
        self.position = position;
        self.forget_events(opening + usize::from(has_values));
        if has_values {
            self.events.push(Event { tag: None, position });
        }
    }

    pub fn refuse(&mut self) {
        self.refused = true;
    }

    pub fn run(&mut self, code: &[Op], subject: &[u8]) -> Result<Stop, Problem> {
        let (mut next, mut position, mut fuel) = (self.next, self.position, SLICE);
        let mut failed = std::mem::take(&mut self.refused);
        let stop = loop {
            if failed {
                let Some(choice) = self.backtrack() else { break Stop::Failed };
                (next, position) = choice;
            }
            if fuel <= 0 {
                break Stop::Paused;
            }
            let (op, rest) = (&code[next], &subject[position..]);
            let begins_with = |set: &ByteSet| rest.first().is_some_and(|&byte| set.contains(byte));
            next += 1;
            let mut jump = |to: &usize| {
                next = *to;
                Some(0)
            };
            let consumed = match op {
                Op::Text(text) => rest.starts_with(text).then_some(text.len()),
                Op::Any(count) => (*count <= rest.len()).then_some(*count),
                Op::Set(set) => begins_with(set).then_some(1),
                Op::Span(set) => Some(rest.iter().take_while(|&&byte| set.contains(byte)).count()),
                Op::CodePoint(range) => decode(rest).and_then(|(point, size)| range.contains(&point).then_some(size)),
                Op::Back(length) => position.checked_sub(*length).map(|earlier| {
                    position = earlier;
                    0
                }),
                Op::TryIf(set, to) if !begins_with(set) => jump(to),
                Op::Try(to) | Op::TryIf(_, to) => {
                    self.push(Frame::Choice { next: *to, position, events: self.events.len() })?;
                    Some(0)
                }
                Op::Commit(to) => self.frames.pop().and(jump(to)),
                Op::Reject => self.frames.pop().and(None),
                Op::Jump(to) => jump(to),
                Op::Call(to) => {
                    self.push(Frame::Call { next: std::mem::replace(&mut next, *to) })?;
                    Some(0)
                }
                Op::Return => match self.frames.pop() {
                    Some(Frame::Call { next }) => jump(&next),
                    _ => unreachable!("a rule drops its choice points before it returns"),
                },
                Op::Open(_) if self.events.len() >= 2 * MAX_CAPTURES => {
                    return Err(format!("too many captures (the limit is {MAX_CAPTURES})"));
                }
                Op::Open(tag) => self.record(Some(*tag), position),
                Op::Close => self.record(None, position),
                Op::Ask => {
                    self.record(None, position);
                    break Stop::Asking;
                }
                Op::Accept => break Stop::Matched,
            };
            failed = consumed.is_none();
            position += consumed.unwrap_or(0);
            fuel -= 1 + consumed.unwrap_or(0) as isize;
        };
        (self.next, self.position) = (next, position);
        Ok(stop)
    }

    #[inline]
    fn push(&mut self, frame: Frame) -> Result<(), Problem> {
        if self.frames.len() >= self.max_frames {
            return Err(format!(
                "backtrack stack overflow (current limit is {}); see lpeg.setmaxstack",
                self.max_frames
            ));
        }
        self.frames.push(frame);
        Ok(())
    }

    /// Like every instruction, it gives the number of bytes consumed.
    #[inline]
    fn record(&mut self, tag: Option<i64>, position: usize) -> Option<usize> {
        self.events.push(Event { tag, position });
        Some(0)
    }

    /// The instruction and the position of the latest choice point.
    #[inline]
    fn backtrack(&mut self) -> Option<(usize, usize)> {
        loop {
            if let Frame::Choice { next, position, events } = self.frames.pop()? {
                self.forget_events(events);
                return Some((next, position));
            }
        }
    }

    #[inline]
    fn forget_events(&mut self, kept: usize) {
        self.events.truncate(kept);
        self.unchanged = self.unchanged.min(kept);
    }
}

/// The first code point and its size. Unlike `str`, it takes surrogates, as LPeg does.
fn decode(bytes: &[u8]) -> Option<(u32, usize)> {
    let lead = *bytes.first()?;
    let (size, least) = match lead.leading_ones() {
        0 => return Some((lead.into(), 1)),
        2 => (2, 0x80),
        3 => (3, 0x800),
        4 => (4, 0x1_0000),
        _ => return None,
    };
    let append = |point: u32, &byte: &u8| (byte >> 6 == 0b10).then_some(point << 6 | u32::from(byte & 0x3f));
    let point = bytes.get(1..size)?.iter().try_fold(u32::from(lead) & (0x7f >> size), append)?;
    (point >= least).then_some((point, size))
}
