//! How a pattern can begin. That finds endless loops and left recursion, and lets a match skip hopeless alternatives.

use std::convert::Infallible;

use super::byte_set::ByteSet;
use super::tree::{Node, Shape};

#[derive(Clone, Copy, Default)]
pub struct Head {
    /// The bytes that it can get past at its starting position.
    first: ByteSet,
    /// It may succeed without consuming anything.
    pub nullable: bool,
    /// It may reach a match-time capture whatever the next byte is.
    calls_lua: bool,
}

impl Head {
    const EMPTY: Head = Head { first: ByteSet::NONE, nullable: true, calls_lua: false };

    /// The bytes without one of which the pattern is sure to fail, and to no other effect.
    pub fn guard(self) -> Option<ByteSet> {
        (!self.nullable && !self.calls_lua).then_some(self.first)
    }

    /// From the heads that the children were built with.
    pub fn unbound(shape: &Shape) -> Head {
        let Ok(head) = Head::combine(shape, shape.children().iter().map(|child| Ok::<_, Infallible>(child.head)));
        head
    }

    /// `rule` gives the head of a named rule. It is asked only about those that can be reached without consuming.
    pub fn bound<E>(node: &Node, rule: &impl Fn(&[u8]) -> Result<Head, E>) -> Result<Head, E> {
        match &node.shape {
            _ if !node.open => Ok(node.head),
            Shape::Reference(name) => rule(name),
            shape => Head::combine(shape, shape.operands().map(|operand| Head::bound(operand, rule))),
        }
    }

    fn combine<E>(shape: &Shape, operands: impl Iterator<Item = Result<Head, E>>) -> Result<Head, E> {
        let consuming = |first| Head { first, ..Head::default() };
        let is_sequence = matches!(shape, Shape::Sequence(_));
        let mut head = match shape {
            Shape::Text(text) => {
                return Ok(text.first().map_or(Head::EMPTY, |&byte| consuming([byte].into_iter().collect())));
            }
            Shape::Any(0) | Shape::Behind(..) => return Ok(Head::EMPTY),
            Shape::Any(_) | Shape::CodePoints(_) | Shape::Reference(_) => return Ok(consuming(ByteSet::ALL)),
            Shape::Set(set) => return Ok(consuming(*set)),
            Shape::Grammar(grammar) => return Ok(grammar.heads[0]),
            Shape::AtLeast(0, _) | Shape::AtMost(..) | Shape::Not(_) => Head::EMPTY,
            _ => Head::default(),
        };
        for operand in operands {
            let operand = operand?;
            head.first = head.first.union(operand.first);
            head.calls_lua |= operand.calls_lua || (operand.nullable && matches!(shape, Shape::MatchTime(..)));
            head.nullable |= operand.nullable;
            if is_sequence && !operand.nullable {
                return Ok(Head { nullable: false, ..head });
            }
        }
        Ok(head)
    }
}
