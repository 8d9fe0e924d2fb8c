//! Lockstep matches: a [`Room`] seals frames of inputs, and each [`Client`] runs them through the same simulation.
//!
//! Both take the bytes of a reliable stream and the time, and give bytes to send. Times count from any fixed moment.
//! `docs/lockstep-protocol.md` has the protocol.

pub mod client;
mod desync;
mod frame;
pub mod room;
mod snapshots;
mod start;
pub(crate) mod wire;

pub use client::Client;
pub use desync::{Arbiter, Desync};
pub(crate) use frame::FrameLog;
pub use frame::{Frame, Keyframe, Slots};
pub use room::Room;
pub use start::{Fill, Start};
pub use wire::{Bye, ByeCode, Hello, Status};

/// The most slots that a match has.
pub const MAX_PLAYERS: u8 = 60;
/// How many frames before or after the last sealed one an input may be for.
pub const INPUT_WINDOW: u32 = 256;

/// A client's place in a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seat {
    /// Plays this slot. The first is 1.
    Player(u8),
    /// Only watches.
    Spectator,
}

impl Seat {
    /// The slot, or 0 for a spectator.
    pub fn number(self) -> u8 {
        match self {
            Self::Player(slot) => slot,
            Self::Spectator => 0,
        }
    }

    /// The reverse of [`Seat::number`].
    pub fn from_number(number: u8) -> Self {
        if number == 0 { Self::Spectator } else { Self::Player(number) }
    }
}
