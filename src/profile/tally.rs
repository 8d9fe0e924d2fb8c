//! Samples, counted by stack, in bounded memory.

use std::collections::HashMap;

use skyloom_kernel::{Frame, Whereabouts};

use super::Profile;
use super::names::{self, Sources};

const MAX_STACKS: usize = 20_000;
const MAX_FRAMES: usize = 20_000;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Item {
    Service(String),
    /// Its file and line. It is one function, whatever its callers call it.
    Lua(String, u32),
    Native(Option<String>),
    Note(&'static str),
}

#[derive(Default)]
pub struct Tally {
    numbers: HashMap<Item, u32>,
    /// By number, each with the first name that a caller gave it.
    items: Vec<(Item, Option<String>)>,
    stacks: HashMap<Vec<u32>, u64>,
}

impl Tally {
    pub fn add(&mut self, service: &str, whereabouts: Whereabouts, count: u64) {
        let (note, frames) = match whereabouts {
            Whereabouts::Known(stack) if stack.frames.is_empty() => (Some("[host]"), &[][..]),
            Whereabouts::Known(stack) => (stack.is_cut.then_some("[outer calls]"), &stack.frames[..]),
            Whereabouts::Native => (Some("[native code]"), &[][..]),
            Whereabouts::Gone => (Some("[end of a message]"), &[][..]),
        };
        let calls = frames.iter().map(|Frame { name, place }| match place {
            Some((file, line)) => (Item::Lua(file.clone(), *line), name.as_deref()),
            None => (Item::Native(name.clone()), None),
        });
        let items = [Some(Item::Service(service.into())), note.map(Item::Note)].into_iter().flatten();
        let has_room = self.stacks.len() < MAX_STACKS && self.items.len() < MAX_FRAMES;
        let stack: Option<Vec<_>> =
            items.map(|item| (item, None)).chain(calls).map(|(item, name)| self.number(item, name, has_room)).collect();
        let stack = stack.filter(|stack| has_room || self.stacks.contains_key(stack)).unwrap_or_else(|| {
            let service = self.number(Item::Service(service.into()), None, false);
            service.into_iter().chain(self.number(Item::Note("[too many stacks]"), None, true)).collect()
        });
        *self.stacks.entry(stack).or_default() += count;
    }

    fn number(&mut self, item: Item, name: Option<&str>, may_add: bool) -> Option<u32> {
        if may_add && !self.numbers.contains_key(&item) {
            self.numbers.insert(item.clone(), self.items.len() as u32);
            self.items.push((item.clone(), None));
        }
        let number = *self.numbers.get(&item)?;
        let known = &mut self.items[number as usize].1;
        *known = known.take().or_else(|| name.map(String::from));
        Some(number)
    }

    /// Reads the functions' files, for their names.
    pub fn into_profile(self) -> Profile {
        let mut sources = Sources::default();
        let describe = |(item, called): (Item, Option<String>)| match item {
            Item::Service(name) => name,
            Item::Note(note) => note.into(),
            Item::Native(name) => format!("{} (native)", name.as_deref().unwrap_or("function")),
            Item::Lua(file, 0) => format!("main chunk ({})", names::short_path(&file)),
            Item::Lua(file, line) => {
                let name = sources.name_at(&file, line).or(called);
                format!("{} ({}:{line})", name.as_deref().unwrap_or("function"), names::short_path(&file))
            }
        };
        let frames = self.items.into_iter().map(describe).map(|text| names::tidy(&text)).collect();
        Profile { frames, stacks: self.stacks.into_iter().collect(), ..Profile::default() }
    }
}

#[cfg(test)]
mod tests {
    use skyloom_kernel::CallStack;

    use super::*;

    #[test]
    fn past_the_limit_known_stacks_still_count_and_no_sample_is_lost() {
        let mut tally = Tally::default();
        let mut add = |number: u32| {
            let frame = |line| Frame { name: None, place: Some(("=made".into(), line + 1)) };
            let stack = CallStack { frames: vec![frame(number / 200), frame(number % 200)], is_cut: false };
            tally.add("game", Whereabouts::Known(&stack), 1);
        };
        (0..MAX_STACKS as u32 + 500).chain([0]).for_each(&mut add);
        let profile = tally.into_profile();
        let folded = crate::profile::report::folded(&profile);
        assert_eq!(profile.stacks.len(), MAX_STACKS + 1);
        assert!(folded.contains("game;[too many stacks] 500\n"));
        assert!(folded.contains("game;function (=made:1);function (=made:1) 2\n"));
    }

    #[test]
    fn functions_are_limited_though_the_stacks_are_few() {
        let mut tally = Tally::default();
        for first in (1..).step_by(100).take(MAX_FRAMES / 100 + 7) {
            let frames = (first..first + 100).map(|line| Frame { name: None, place: Some(("=made".into(), line)) });
            tally.add("game", Whereabouts::Known(&CallStack { frames: frames.collect(), is_cut: false }), 1);
        }
        assert!(crate::profile::report::folded(&tally.into_profile()).contains("game;[too many stacks] 7\n"));
    }
}
