//! What a node holds at rest after each window, and whether that stays flat.

use std::fmt::Write;
use std::time::Duration;
use std::{fs, thread};

use crate::Verdict;
use crate::node::Node;

pub const WINDOWS: usize = 10;
const WARM_UP: usize = 3;

/// Each has a name, and may grow by so much, plus so many hundredths of itself.
const GAUGES: [(&str, u64, u64); 6] = [
    ("resident KiB", 1024, 10),
    ("Lua KiB", 64, 5),
    ("descriptors", 0, 0),
    ("threads", 0, 0),
    ("services", 0, 0),
    ("waiting", 0, 0),
];

pub type Reading = [u64; GAUGES.len()];

/// Adds up a metric over its labels.
pub fn sum(page: &str, metric: &str) -> u64 {
    let lines = page.lines().filter_map(|line| line.strip_prefix(metric)).filter(|rest| rest.starts_with([' ', '{']));
    let values: Vec<f64> = lines.map(|rest| rest.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert!(!values.is_empty(), "there is no {metric}:\n{page}");
    values.iter().sum::<f64>() as u64
}

pub fn read(node: &Node, waiting: u64) -> Reading {
    // The second collection frees what the first has finalized.
    node.console("gc").and_then(|_| node.console("gc")).unwrap();
    let page = node.scrape().unwrap();
    // The least of some looks, as that scrape's own thread and socket take a moment to go.
    let count = |folder| {
        let look = |_| {
            thread::sleep(Duration::from_millis(20));
            fs::read_dir(format!("/proc/{}/{folder}", node.process.id())).unwrap().count() as u64
        };
        (0..5).map(look).min().unwrap()
    };
    let [resident, heaps] =
        ["process_resident_memory_bytes", "skyloom_service_heap_bytes"].map(|name| sum(&page, name));
    [resident >> 10, heaps >> 10, count("fd"), count("task"), sum(&page, "skyloom_services"), waiting]
}

/// Compares the median of the three windows after the warm-up with the least of the last three: a leak raises the floor,
/// and a file that is just being closed does not.
fn grows(values: &[u64], slack: u64, percent: u64) -> bool {
    let mut early = values[WARM_UP..WARM_UP + 3].to_vec();
    early.sort_unstable();
    values[WINDOWS - 3..].iter().all(|&late| late > early[1] * (100 + percent) / 100 + slack)
}

pub fn judge(node: &Node, series: &[Reading]) {
    let mut table = format!("{}, at rest after each window:", node.title());
    for (index, (name, slack, percent)) in GAUGES.into_iter().enumerate() {
        let values: Vec<_> = series.iter().map(|reading| reading[index]).collect();
        write!(table, "\n  {name:<13}").unwrap();
        values.iter().for_each(|value| write!(table, "{value:>8}").unwrap());
        if values.len() == WINDOWS && grows(&values, slack, percent) {
            node.find(Verdict::Grew(name), format!("{values:?}"));
        }
    }
    if !series.is_empty() {
        println!("{table}");
    }
}

#[test]
fn a_slope_is_growth_but_a_warm_up_and_a_spike_are_not() {
    assert!(grows(&[5, 5, 5, 5, 5, 5, 5, 6, 6, 6], 0, 0));
    assert!(grows(&[100, 103, 106, 109, 112, 115, 118, 121, 124, 127], 2, 5));
    assert!(!grows(&[100, 103, 106, 109, 112, 115, 118, 121, 124, 127], 4, 5));
    assert!(!grows(&[1, 3, 4, 5, 5, 5, 5, 9, 5, 9], 0, 0));
}
