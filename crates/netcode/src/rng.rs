//! PCG32 (XSH-RR), bit for bit as Lua's `skyloom.rng`. It is not for secrets.
//!
//! It is written out because replays depend on exactly how `range` and `shuffle` draw, which no crate promises.

const MULTIPLIER: u64 = 6_364_136_223_846_793_005;

/// A generator, to be kept in the simulation's state. Its fields are those of Lua's table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rng {
    /// Changes with each draw.
    pub state: u64,
    /// Comes from the stream, and is odd.
    pub increment: u64,
}

impl Rng {
    /// Generators with the same seed and different streams give different numbers. A stream's top bit is ignored.
    pub fn new(seed: u64, stream: u64) -> Self {
        let increment = stream << 1 | 1;
        Self { state: increment.wrapping_add(seed).wrapping_mul(MULTIPLIER).wrapping_add(increment), increment }
    }

    /// Lua's `rng.next`.
    pub fn next_u32(&mut self) -> u32 {
        let state = self.state;
        // With an even increment, as one made by hand may have, `range` might never end.
        self.state = state.wrapping_mul(MULTIPLIER).wrapping_add(self.increment | 1);
        (((state >> 18 ^ state) >> 27) as u32).rotate_right((state >> 59) as u32)
    }

    /// Each integer from `low` to `high`, both included, is as likely as any other. Panics if `low` is above `high`.
    pub fn range(&mut self, low: i64, high: i64) -> i64 {
        assert!(low <= high, "the range from {low} to {high} is empty");
        let span = high.abs_diff(low);
        let draws = if span >> 32 == 0 { 1 } else { 2 };
        let count = u128::from(span) + 1;
        // Without the lowest few draws, the rest divide evenly among the results.
        let surplus = (1 << (32 * draws)) % count;
        loop {
            let bits = (0..draws).fold(0, |bits, _| bits << 32 | u128::from(self.next_u32()));
            if bits >= surplus {
                return low.wrapping_add((bits % count) as i64);
            }
        }
    }

    /// Each order is as likely as any other.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(self.range(0, last as i64) as usize, last);
        }
    }
}
