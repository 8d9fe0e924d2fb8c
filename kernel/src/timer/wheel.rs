//! A hierarchical timing wheel.
//!
//! A deadline is read as digits in base 64. An entry lies on the level of the highest digit in which its deadline
//! differs from the present, in the slot of that digit. When the present reaches a slot, its entries are placed again,
//! lower down. Entries with one deadline therefore always share a slot, and keep their order.

use std::mem;

const DIGIT_BITS: u32 = 6;
const SLOTS: usize = 1 << DIGIT_BITS;
const LEVELS: usize = u64::BITS.div_ceil(DIGIT_BITS) as usize;

pub struct Wheel<T> {
    present: u64,
    levels: Box<[Level<T>]>,
    len: usize,
}

struct Level<T> {
    /// A bit for each slot that has entries.
    occupied: u64,
    slots: [Vec<(u64, T)>; SLOTS],
}

impl<T> Default for Wheel<T> {
    fn default() -> Self {
        let level = |_| Level { occupied: 0, slots: [const { Vec::new() }; SLOTS] };
        Wheel { present: 0, levels: (0..LEVELS).map(level).collect(), len: 0 }
    }
}

impl<T> Wheel<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds an entry. One whose deadline has passed is due at the next `advance`.
    pub fn insert(&mut self, deadline: u64, entry: T) {
        self.len += 1;
        self.place(deadline.max(self.present), entry);
    }

    /// The next time at which `advance` has something to do. No entry is due earlier.
    pub fn next_stop(&self) -> Option<u64> {
        self.first_slot().map(|(_, _, start)| start)
    }

    /// Moves the present to `now`, and appends the entries that are due, by deadline and then by age.
    pub fn advance(&mut self, now: u64, due: &mut Vec<T>) {
        while let Some((level, slot, start)) = self.first_slot().filter(|&(_, _, start)| start <= now) {
            self.present = start;
            self.levels[level].occupied &= !(1 << slot);
            let entries = mem::take(&mut self.levels[level].slots[slot]);
            if level == 0 {
                self.len -= entries.len();
                due.extend(entries.into_iter().map(|(_, entry)| entry));
            } else {
                entries.into_iter().for_each(|(deadline, entry)| self.place(deadline, entry));
            }
        }
        self.present = self.present.max(now);
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.len = 0;
        for slot in self.levels.iter_mut().flat_map(|level| &mut level.slots) {
            slot.retain(|(_, entry)| keep(entry));
            slot.shrink_to_fit();
            self.len += slot.len();
        }
    }

    fn place(&mut self, deadline: u64, entry: T) {
        let level = ((deadline ^ self.present) | 1).ilog2() / DIGIT_BITS;
        let slot = (deadline >> (level * DIGIT_BITS)) as usize % SLOTS;
        let level = &mut self.levels[level as usize];
        level.occupied |= 1 << slot;
        level.slots[slot].push((deadline, entry));
    }

    /// The level, index and starting time of the earliest slot in use.
    fn first_slot(&self) -> Option<(usize, usize, u64)> {
        let level = self.levels.iter().position(|level| level.occupied != 0)?;
        let slot = self.levels[level].occupied.trailing_zeros();
        let shift = level as u32 * DIGIT_BITS;
        let higher_digits = (self.present >> shift) & !(SLOTS as u64 - 1);
        Some((level, slot as usize, (higher_digits | u64::from(slot)) << shift))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Wheel;

    fn span() -> impl Strategy<Value = u64> {
        prop_oneof![0..4u64, 0..200u64, (0..62u32, 0..3u64).prop_map(|(bit, off)| (1 << bit) + off - 1)]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn behaves_like_a_sorted_list(steps in prop::collection::vec((any::<bool>(), span()), 0..200)) {
            let (mut wheel, mut model, mut now) = (Wheel::default(), Vec::new(), 0u64);
            for (id, (inserts, span)) in steps.into_iter().enumerate() {
                if inserts {
                    wheel.insert(now.saturating_add(span), id);
                    model.push((now.saturating_add(span), id));
                    continue;
                }
                now = now.saturating_add(span);
                model.sort_unstable();
                let expected: Vec<_> = model.extract_if(.., |entry| entry.0 <= now).map(|entry| entry.1).collect();
                let mut due = Vec::new();
                wheel.advance(now, &mut due);
                prop_assert_eq!(due, expected);
                prop_assert_eq!(wheel.len(), model.len());
                prop_assert_eq!(wheel.next_stop().is_some(), !model.is_empty());
                prop_assert!(wheel.next_stop() <= model.first().map(|entry| entry.0));
            }
        }
    }
}
