//! What a reload tells patterns apart by.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;

use super::tree::{Node, Shape};

/// Writes 64-bit integers: a hash of all but the captures' tags, and then those tags, in an order that the hash fixes.
pub fn write(pattern: &Node, out: &mut Vec<u8>) {
    let (mut hasher, mut tags, mut pending) = (DefaultHasher::new(), Vec::new(), vec![pattern]);
    while let Some(Node { shape, .. }) = pending.pop() {
        mem::discriminant(shape).hash(&mut hasher);
        match shape {
            Shape::Text(bytes) => bytes.hash(&mut hasher),
            Shape::Reference(name) => name.hash(&mut hasher),
            Shape::Set(set) => set.hash(&mut hasher),
            Shape::CodePoints(range) => range.hash(&mut hasher),
            Shape::Any(count) | Shape::AtLeast(count, _) | Shape::AtMost(count, _) => count.hash(&mut hasher),
            Shape::Capture(tag, _) | Shape::MatchTime(tag, _) => tags.extend(tag.to_ne_bytes()),
            Shape::Sequence(_) | Shape::Choice(_) | Shape::Not(_) | Shape::Behind(..) => {}
            Shape::Grammar(grammar) => {
                let (names, rules): (Vec<_>, Vec<_>) = grammar.sorted_rules().into_iter().unzip();
                names.hash(&mut hasher);
                pending.extend(rules);
                continue;
            }
        }
        pending.extend(shape.children().iter().map(|child| &**child));
    }
    out.extend(hasher.finish().to_ne_bytes());
    out.append(&mut tags);
}
