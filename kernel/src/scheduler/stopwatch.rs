//! A worker's reading of the clock after each message. The real clock would take a tenth of a call's time, so between
//! readings of it, some 100 µs apart, the time is estimated from the processor's cycle counter.
//!
//! The rate is measured anew each time, and rounded down, so an estimate lags by a little. If the counter misbehaves, as
//! it may when a virtual machine is moved, the time is wrong only until the next reading, and never goes back.

use crate::Stamp;

/// The clock is read again after this many cycles.
const SPAN_CYCLES: u64 = 1 << 18;
/// No estimate goes further than this, whatever rate was measured.
const MAX_ESTIMATE_NS: u64 = 1_000_000;
/// The rate is in nanoseconds for this many cycles.
const RATE_CYCLES: u64 = 1 << 20;

#[derive(Default)]
pub struct Stopwatch {
    /// The last reading of the clock, and the counter just before and just after it.
    reading: Stamp,
    cycles_before: u64,
    cycles_after: u64,
    rate: u64,
    latest: Stamp,
}

impl Stopwatch {
    /// Always later than the last time that it gave.
    #[inline(always)]
    pub fn now(&mut self, counter: impl Fn() -> u64, clock: impl FnOnce() -> Stamp) -> Stamp {
        let cycles = counter();
        let estimate = match cycles.wrapping_sub(self.cycles_after) {
            elapsed @ ..SPAN_CYCLES if self.rate != 0 => self.reading.0 + elapsed * self.rate / RATE_CYCLES,
            _ => self.correct(cycles, clock(), counter()),
        };
        self.latest = Stamp(estimate.max(self.latest.0 + 1));
        self.latest
    }

    #[cold]
    fn correct(&mut self, cycles_before: u64, reading: Stamp, cycles_after: u64) -> u64 {
        let (ns, cycles) = (reading.0.saturating_sub(self.reading.0), cycles_after.wrapping_sub(self.cycles_before));
        let rate = ns.saturating_mul(RATE_CYCLES).checked_div(cycles).unwrap_or(0);
        let rate = rate.min(MAX_ESTIMATE_NS * RATE_CYCLES / SPAN_CYCLES);
        *self = Stopwatch { reading, cycles_before, cycles_after, rate, latest: self.latest };
        reading.0
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    const MESSAGE_NS: u64 = 500;

    /// The largest lead and lag of its times after the first millisecond, and how often it read the clock.
    fn errors(counter: impl Fn(u64) -> u64) -> (u64, u64, u64) {
        let (mut stopwatch, readings) = (Stopwatch::default(), Cell::new(0));
        let (mut lead, mut lag, mut last) = (0, 0, Stamp(0));
        for real in (1..=100_000).map(|message| message * MESSAGE_NS) {
            let clock = || {
                readings.set(readings.get() + 1);
                Stamp(real)
            };
            let now = stopwatch.now(|| counter(real), clock);
            assert!(now > std::mem::replace(&mut last, now), "time has not moved on at {real}");
            if real > 1_000_000 {
                (lead, lag) = (lead.max(now.0.saturating_sub(real)), lag.max(real.saturating_sub(now.0)));
            }
        }
        (lead, lag, readings.get())
    }

    #[test]
    fn a_steady_counter_gives_the_time_with_few_readings() {
        let (lead, lag, readings) = errors(|ns| 7_000_000_000 + ns * 5 / 2);
        assert!(lead == 0 && lag <= 2 && readings < 1000, "{lead} {lag} {readings}");
    }

    #[test]
    fn a_counter_that_jumps_or_changes_its_pace_is_wrong_by_a_millisecond_at_most() {
        const MOVED: u64 = 20_000_000;
        let counters: [fn(u64) -> u64; 4] = [
            |ns| if ns < MOVED { 3 * ns + (1 << 40) } else { 3 * ns },
            |ns| if ns < MOVED { 3 * ns } else { 3 * ns + (1 << 40) },
            |ns| if ns < MOVED { ns } else { 4 * ns },
            |ns| if ns < MOVED { 4 * ns } else { 3 * MOVED + ns },
        ];
        for counter in counters {
            let (lead, lag, _) = errors(counter);
            assert!(lead.max(lag) <= MAX_ESTIMATE_NS, "{lead} {lag}");
        }
    }
}
