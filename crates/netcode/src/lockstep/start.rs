//! What everyone must agree on before the first frame.

use std::time::Duration;

use super::MAX_PLAYERS;
use crate::bytes::{Malformed, Put, Reader};
use crate::state;

/// What a frame holds for a connected player whose input has not come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// The last input, for held buttons and sticks. Of several late inputs, the newest counts.
    Repeat,
    /// Zero, for orders that must run once. Late inputs each get a frame of their own.
    Empty,
}

/// The start data of a match. Each client is sent it, and it heads the replay.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Start {
    /// The simulation's name, of up to 255 bytes.
    pub game: String,
    /// The hash of its code, or 0 if that is unknown.
    pub code_hash: u64,
    /// For the simulation's random numbers.
    pub seed: u64,
    /// How many slots there are.
    pub players: u8,
    /// Frames a second, from 1 to 60. The default is 15.
    pub rate_hz: u8,
    /// How many frames ahead a client sends its input, up to 60. The default is 1.
    pub input_delay: u8,
    /// The default is [`Fill::Repeat`].
    pub fill: Fill,
    /// The game's own settings. For a Lua game they are empty, or an encoded [state], of up to 1 MiB.
    pub data: Vec<u8>,
}

impl Start {
    /// A match with the defaults.
    pub fn new(seed: u64, players: u8) -> Self {
        let (game, data) = Default::default();
        Self { game, code_hash: 0, seed, players, rate_hz: 15, input_delay: 1, fill: Fill::Repeat, data }
    }

    /// How long that many frames take. It is worked out whole each time, so that rounding cannot add up.
    pub fn duration_of(&self, frames: u32) -> Duration {
        Duration::from_secs(frames.into()) / self.rate_hz.into()
    }

    /// How many whole frames fit in that time.
    pub fn frames_in(&self, time: Duration) -> u32 {
        u32::try_from(time.as_millis() * u128::from(self.rate_hz) / 1000).unwrap_or(u32::MAX)
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let rules = [
            ((1..=MAX_PLAYERS).contains(&self.players), "players must be from 1 to 60"),
            ((1..=60).contains(&self.rate_hz), "rate_hz must be from 1 to 60"),
            (self.input_delay <= 60, "input_delay must be from 0 to 60"),
            (self.game.len() <= 255, "the game's name is over 255 bytes"),
            (self.data.len() <= state::MAX_BYTES, "the start data is over 1 MiB"),
        ];
        rules.into_iter().try_for_each(|(holds, problem)| if holds { Ok(()) } else { Err(problem) })
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.extend([self.players, self.rate_hz, self.input_delay, u8::from(self.fill == Fill::Empty)]);
        out.put_word(self.seed);
        out.put_word(self.code_hash);
        out.put_sized(self.game.as_bytes());
        out.put_sized(&self.data);
    }

    pub(crate) fn read(from: &mut Reader) -> Result<Self, Malformed> {
        let [players, rate_hz, input_delay, fill] = from.array()?;
        let fill = *[Fill::Repeat, Fill::Empty].get(usize::from(fill)).ok_or(Malformed("the fill is unknown"))?;
        let (seed, code_hash, game, data) = (from.word()?, from.word()?, from.text()?.into(), from.sized()?.into());
        let start = Self { game, code_hash, seed, players, rate_hz, input_delay, fill, data };
        start.check().map(|()| start).map_err(Malformed)
    }
}
