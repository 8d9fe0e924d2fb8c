//! The report of a desync, which a room makes and its replay holds.

use super::Seat;
use crate::bytes::{Malformed, Put, Reader};
use crate::state::{self, Difference, Value};

/// Who said what a frame's true state is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arbiter {
    /// The server's own simulation.
    Simulation,
    /// More than half of the players who reported it, and at least two.
    Majority,
    /// The players differ with no majority. The room compares no more hashes.
    Nobody,
}

/// The first frame after which a client's state was not the true one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Desync {
    /// That frame.
    pub frame: u32,
    /// Who diverged. With no arbiter, it is every player who reported the frame.
    pub seats: Vec<Seat>,
    /// Who decided.
    pub arbiter: Arbiter,
    /// The encoded state of the first of `seats`, if it has sent that.
    pub found: Option<Vec<u8>>,
    /// The true state, if the room could get it. With no arbiter, it is that of the second of `seats`.
    pub expected: Option<Vec<u8>>,
}

impl Desync {
    /// The fields in which `expected` and `found` differ, if both are there and are encoded [states](state).
    pub fn differences(&self) -> Option<Vec<Difference>> {
        let decode = |state: &Option<Vec<u8>>| Value::decode(state.as_ref()?).ok();
        Some(state::differences(&decode(&self.expected)?, &decode(&self.found)?))
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.put_number(self.frame);
        out.push(match self.arbiter {
            Arbiter::Nobody => 0,
            Arbiter::Simulation => 1,
            Arbiter::Majority => 2,
        });
        out.put_sized(&self.seats.iter().map(|seat| seat.number()).collect::<Vec<_>>());
        out.put_sized(self.found.as_deref().unwrap_or_default());
        out.put_sized(self.expected.as_deref().unwrap_or_default());
    }

    pub(crate) fn read(from: &mut Reader) -> Result<Self, Malformed> {
        let frame = from.number()?;
        let arbiter = match from.array()? {
            [0] => Arbiter::Nobody,
            [1] => Arbiter::Simulation,
            [2] => Arbiter::Majority,
            _ => return Err(Malformed("a desync's arbiter is unknown")),
        };
        let seats = from.sized()?.iter().copied().map(Seat::from_number).collect();
        let mut state = || from.sized().map(|state| (!state.is_empty()).then(|| state.into()));
        Ok(Self { frame, seats, arbiter, found: state()?, expected: state()? })
    }
}
