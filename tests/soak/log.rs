//! Every entry of a node's log must be one that the bots and the faults explain.

use std::collections::BTreeMap;
use std::fs;

use regex::{Regex, RegexSet};

use crate::Verdict;
use crate::node::Node;
use crate::support::ROOT;

pub fn judge(node: &Node) {
    let list = fs::read_to_string(format!("{ROOT}/tests/soak/expected_log.txt")).unwrap();
    let patterns =
        if node.has_kills() { &list } else { list.split_once("# Only where services are killed").unwrap().0 };
    let expected = RegexSet::new(patterns.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))).unwrap();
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
