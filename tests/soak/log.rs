//! Every entry of a node's log must be one that the bots and the faults explain.

use std::collections::BTreeMap;
use std::fs;

use regex::{Regex, RegexSet};

use crate::Verdict;
use crate::node::Node;
use crate::support::ROOT;

fn patterns(list: &str) -> RegexSet {
    RegexSet::new(list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))).unwrap()
}

pub fn judge(node: &Node) {
    let list = fs::read_to_string(format!("{ROOT}/tests/soak/expected_log.txt")).unwrap();
    let heading = if node.has_kills() { "# Only at the stop" } else { "# Only where services are killed" };
    let mut expected = patterns(list.split_once(heading).unwrap().0);
    let (output, numbers) = (node.process.output(), Regex::new(r"[0-9a-f]*\d[0-9a-f]*").unwrap());
    let mut kinds = BTreeMap::new();
    for entry in Regex::new(r"(?m)^\[:[0-9a-f]{8}\] ").unwrap().split(&output).map(str::trim_end) {
        if entry.starts_with("stopping on SIGTERM") {
            expected = patterns(&list);
        }
        if !entry.is_empty() && !expected.is_match(entry) || entry.contains("panicked at") {
            kinds.entry(numbers.replace_all(entry, "")).or_insert((0, entry)).0 += 1;
        }
    }
    for (count, entry) in kinds.values().take(30) {
        node.find(Verdict::Logged, format!("{count} like {entry}"));
    }
}
