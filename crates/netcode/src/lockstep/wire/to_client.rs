//! What a room says. A client passes over kinds and trailing fields that it does not know, so that these can grow.

use std::fmt;

use super::put_message;
use crate::bytes::{Malformed, Put, Reader};
use crate::lockstep::{Frame, Seat, Slots, Start};

const WELCOME: u8 = 1;
const FRAMES: u8 = 2;
const KEYFRAME: u8 = 3;
const STATUS: u8 = 4;
const PONG: u8 = 5;
const REQUEST: u8 = 6;
const BYE: u8 = 7;

/// Whether a room is sealing frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The match has not begun, and these players are missing.
    Waiting(Slots),
    /// Frames are being sealed.
    Running,
    /// It has stopped until these players are back.
    Paused(Slots),
    /// The match has ended, and this is its last frame.
    Over(u32),
}

/// Why a room has closed a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ByeCode {
    /// The match is over, and the client has been sent all of it.
    Ended = 1,
    /// The client was silent or too slow, and may connect again.
    Retry,
    /// Its ticket is unknown, or there is no room for another spectator.
    Denied,
    /// Another connection has taken its slot.
    Replaced,
    /// The game has removed it.
    Kicked,
    /// Its simulation has differed too often.
    Desync,
    /// It has broken the protocol or a limit.
    Invalid,
    /// The server does not speak its version.
    Version,
}

impl ByeCode {
    const NAMES: [(Self, &str); 8] = [
        (Self::Ended, "ended"),
        (Self::Retry, "retry"),
        (Self::Denied, "denied"),
        (Self::Replaced, "replaced"),
        (Self::Kicked, "kicked"),
        (Self::Desync, "desync"),
        (Self::Invalid, "invalid"),
        (Self::Version, "version"),
    ];

    /// The word that Lua and the docs use.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize - 1].1
    }

    /// The reverse of [`ByeCode::name`].
    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|known| known.1 == name).map(|known| known.0)
    }

    /// A code from a later server is final, as a kick is.
    fn from_number(number: u8) -> Self {
        Self::NAMES.get(usize::from(number).wrapping_sub(1)).map_or(Self::Kicked, |known| known.0)
    }
}

/// The last message of a connection.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bye {
    /// For the program.
    pub code: ByeCode,
    /// For people.
    pub text: String,
}

impl Bye {
    /// The text is cut to 1,024 characters.
    pub fn new(code: ByeCode, text: impl AsRef<str>) -> Self {
        Self { code, text: text.as_ref().chars().take(1024).collect() }
    }

    /// The bytes to send to a client that no room has admitted.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        ToClient::Bye(self.clone()).write(&mut out);
        out
    }
}

impl From<Malformed> for Bye {
    fn from(Malformed(problem): Malformed) -> Self {
        Self::new(ByeCode::Invalid, format!("bad message: {problem}"))
    }
}

impl fmt::Display for Bye {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.code.name(), self.text)
    }
}

impl std::error::Error for Bye {}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum ToClient<'a> {
    Welcome { seat: Seat, sealed: u32, start: Start },
    Frames(&'a [u8]),
    Keyframe { frame: Frame, state: &'a [u8] },
    Status(Status),
    Pong { stamp: u64, sealed: u32, next_in_ms: u32 },
    Request { frame: u32 },
    Bye(Bye),
}

impl<'a> ToClient<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Welcome { seat, sealed, start } => put_message(out, WELCOME, |out| {
                out.push(seat.number());
                out.put_number(*sealed);
                start.write(out);
            }),
            Self::Frames(frames) => put_message(out, FRAMES, |out| out.extend(*frames)),
            Self::Keyframe { frame, state } => put_message(out, KEYFRAME, |out| {
                out.put_number(frame.number);
                frame.write_changes(&Frame::initial(frame.inputs.len() as u8), out);
                out.put_sized(state);
            }),
            Self::Status(status) => put_message(out, STATUS, |out| {
                let (phase, detail) = match *status {
                    Status::Waiting(missing) => (0, missing.0),
                    Status::Running => (1, 0),
                    Status::Paused(missing) => (2, missing.0),
                    Status::Over(last_frame) => (3, last_frame.into()),
                };
                out.push(phase);
                out.put_number(detail);
            }),
            Self::Pong { stamp, sealed, next_in_ms } => put_message(out, PONG, |out| {
                [*stamp, (*sealed).into(), (*next_in_ms).into()].into_iter().for_each(|number| out.put_number(number));
            }),
            Self::Request { frame } => put_message(out, REQUEST, |out| out.put_number(*frame)),
            Self::Bye(bye) => put_message(out, BYE, |out| {
                out.push(bye.code as u8);
                out.put_sized(bye.text.as_bytes());
            }),
        }
    }

    pub fn read(message: &'a [u8], players: u8) -> Result<Option<Self>, Malformed> {
        let mut from = Reader(message);
        Ok(Some(match from.array()? {
            [WELCOME] => {
                let ([slot], sealed) = (from.array()?, from.number()?);
                Self::Welcome { seat: Seat::from_number(slot), sealed, start: Start::read(&mut from)? }
            }
            [FRAMES] => Self::Frames(from.0),
            [KEYFRAME] => {
                let (number, frame) = (from.number()?, Frame::initial(players).read_next(&mut from)?);
                Self::Keyframe { frame: Frame { number, joined: Slots(0), ..frame }, state: from.sized()? }
            }
            [STATUS] => Self::Status(match from.array()? {
                [0] => Status::Waiting(Slots(from.number()?)),
                [1] => Status::Running,
                [2] => Status::Paused(Slots(from.number()?)),
                [3] => Status::Over(from.number()?),
                _ => return Ok(None),
            }),
            [PONG] => Self::Pong { stamp: from.number()?, sealed: from.number()?, next_in_ms: from.number()? },
            [REQUEST] => Self::Request { frame: from.number()? },
            [BYE] => Self::Bye(Bye::new(ByeCode::from_number(from.array::<1>()?[0]), from.text()?)),
            _ => return Ok(None),
        }))
    }
}
