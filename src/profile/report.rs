//! A profile as folded stacks, as a flame graph, and as a few lines for the terminal.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use inferno::flamegraph;

use super::Profile;
use crate::terminal;

const HOTTEST: usize = 10;

impl Profile {
    fn named_stacks(&self) -> impl Iterator<Item = (Vec<&str>, u64)> {
        let name = |&number: &u32| self.frames.get(number as usize).map_or("?", String::as_str);
        self.stacks.iter().map(move |(stack, count)| (stack.iter().map(name).collect(), *count))
    }

    fn samples(&self) -> u64 {
        self.stacks.iter().map(|(_, count)| count).sum()
    }

    fn headline(&self) -> String {
        let (samples, seconds) = (self.samples(), self.duration.as_secs_f64());
        let share = percent(samples, self.looks);
        format!("{samples} samples in {seconds:.1} s, {share:.1}% of the workers' time")
    }
}

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

pub fn folded(profile: &Profile) -> String {
    let mut lines = BTreeMap::<String, u64>::new();
    profile.named_stacks().for_each(|(stack, count)| *lines.entry(stack.join(";")).or_default() += count);
    lines.iter().map(|(stack, count)| format!("{stack} {count}\n")).collect()
}

pub fn flame_graph(profile: &Profile, title: &str) -> io::Result<Vec<u8>> {
    let mut options = flamegraph::Options::default();
    options.title = title.into();
    options.subtitle = Some(profile.headline());
    // The same function has the same colour in every profile.
    options.deterministic = true;
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, folded(profile).lines(), &mut svg)?;
    Ok(svg)
}

pub fn print_summary(profile: &Profile, output: &Path) {
    // For each frame, the samples in it alone, and those with what it calls.
    let mut functions = BTreeMap::<String, (u64, u64)>::new();
    for (stack, count) in profile.named_stacks() {
        let Some((service, calls)) = stack.split_first() else { continue };
        let key = |frame: &str| format!("{frame}  in {service}");
        calls.last().inspect(|leaf| functions.entry(key(leaf)).or_default().0 += count);
        for frame in BTreeSet::from_iter(calls) {
            functions.entry(key(frame)).or_default().1 += count;
        }
    }
    let mut hottest: Vec<_> = functions.into_iter().filter(|(_, (own, _))| *own > 0).collect();
    hottest.sort_by_key(|&(_, counts)| Reverse(counts));
    let (samples, mut text) = (profile.samples(), format!("{}\n\n   own   total  function\n", profile.headline()));
    for (function, (own, total)) in hottest.into_iter().take(HOTTEST) {
        text += &format!("{:5.1}%  {:5.1}%  {function}\n", percent(own, samples), percent(total, samples));
    }
    terminal::say(format_args!("{text}\nWrote {}", output.display()));
}
