//! Every entry of a node's log must be one that the bots and the faults explain.

use std::collections::BTreeMap;

use regex::{Regex, RegexSet};

use crate::Verdict;
use crate::node::Node;

const EXPECTED: &[&str] = &[
    r"^(LAUNCH|KILL) ",
    r"^GC [\d.]+ Kb",
    r"^the soak can begin",
    r"^metrics are at ",
];
const EXPECTED_WITH_KILLS: &[&str] = &[r"^supervisor: restarting in \d+ ms: \S+ was killed$"];

pub fn judge(node: &Node) {
    let after_kills = EXPECTED_WITH_KILLS.iter().filter(|_| node.has_kills());
    let expected = RegexSet::new(EXPECTED.iter().chain(node.game.log).chain(after_kills)).unwrap();
    let (output, numbers) = (node.process.output(), Regex::new(r"[0-9a-f]*\d[0-9a-f]*").unwrap());
    let mut kinds = BTreeMap::new();
    for entry in Regex::new(r"(?m)^\[:[0-9a-f]{8}\] ").unwrap().split(&output).map(str::trim_end) {
        if !entry.is_empty() && !expected.is_match(entry) || entry.contains("panicked at") {
            kinds.entry(numbers.replace_all(entry, "")).or_insert((0, entry)).0 += 1;
        }
    }
    for (count, entry) in kinds.values().take(30) {
        node.find(Verdict::Logged, format!("{count} like {entry}"));
    }
}
