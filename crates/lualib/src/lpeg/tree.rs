//! Patterns as immutable trees. Operands are shared, so an operator costs the same however large they are.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::{iter, mem};

use super::byte_set::ByteSet;
use super::grammar::Grammar;
use super::head::Head;

/// Nodes, counting each use of a shared or repeated one, as the compiler will.
const MAX_SIZE: usize = 1 << 20;
/// It bounds the recursion of every walk. A run of one operator, such as `a + b + c`, is one level.
const MAX_DEPTH: usize = 500;

pub type Tree = Arc<Node>;
/// Why a pattern cannot be made or matched.
pub type Problem = String;

pub struct Node {
    pub shape: Shape,
    /// It takes every reference to consume something, so it is final only if the node is not `open`.
    pub head: Head,
    /// Whether it holds a reference that no grammar has bound.
    pub open: bool,
    pub captures: bool,
    never_fails: bool,
    size: usize,
    depth: usize,
}

pub enum Shape {
    Text(Arc<[u8]>),
    Any(usize),
    Set(ByteSet),
    CodePoints(RangeInclusive<u32>),
    Sequence([Tree; 2]),
    Choice([Tree; 2]),
    AtLeast(usize, Tree),
    AtMost(usize, Tree),
    Not(Tree),
    /// With the length of what it matches.
    Behind(usize, Tree),
    /// With the tag by which Lua knows it.
    Capture(i64, Tree),
    MatchTime(i64, Tree),
    Reference(Box<[u8]>),
    Grammar(Box<Grammar>),
}

impl Shape {
    pub fn children(&self) -> &[Tree] {
        use Shape::*;
        match self {
            Text(_) | Any(_) | Set(_) | CodePoints(_) | Reference(_) => &[],
            Sequence(pair) | Choice(pair) => pair,
            AtLeast(_, body) | AtMost(_, body) | Not(body) | Behind(_, body) => std::slice::from_ref(body),
            Capture(_, body) | MatchTime(_, body) => std::slice::from_ref(body),
            Grammar(grammar) => &grammar.rules,
        }
    }

    /// Whether `child` is more of the same run of `*` or of `+`.
    fn continues_in(&self, child: &Node) -> bool {
        matches!((self, &child.shape), (Shape::Sequence(_), Shape::Sequence(_)) | (Shape::Choice(_), Shape::Choice(_)))
    }

    /// The children in order, with a run of one operator flattened.
    pub fn operands(&self) -> impl Iterator<Item = &Node> {
        let mut rest: Vec<&Tree> = self.children().iter().rev().collect();
        iter::from_fn(move || {
            let mut next = rest.pop()?;
            while self.continues_in(next) {
                rest.push(&next.shape.children()[1]);
                next = &next.shape.children()[0];
            }
            Some(&**next)
        })
    }

    /// False where that cannot be told.
    fn never_fails(&self) -> bool {
        match self {
            Shape::Text(text) => text.is_empty(),
            Shape::Any(0) | Shape::AtLeast(0, _) | Shape::AtMost(..) => true,
            Shape::Sequence([first, second]) => first.never_fails && second.never_fails,
            Shape::Choice([_, last]) | Shape::Capture(_, last) => last.never_fails,
            Shape::Not(body) => matches!(&body.shape, Shape::Not(ahead) if ahead.never_fails),
            Shape::Grammar(grammar) => grammar.rules[0].never_fails,
            _ => false,
        }
    }

    pub fn build(self) -> Result<Tree, Problem> {
        let children = self.children();
        let copies = match self {
            Shape::AtLeast(_, ref body) if body.head.nullable => return Err("loop body may accept empty string".into()),
            Shape::AtLeast(count, _) => count.saturating_add(1),
            Shape::AtMost(count, _) => count,
            _ => 1,
        };
        let size = children.iter().map(|child| child.size).sum::<usize>().saturating_mul(copies);
        if size >= MAX_SIZE {
            return Err(format!("pattern too large (the limit is {MAX_SIZE} parts)"));
        }
        let depth = children.iter().map(|child| child.depth + usize::from(!self.continues_in(child))).max();
        if depth > Some(MAX_DEPTH) {
            return Err(format!("pattern nested too deeply (the limit is {MAX_DEPTH} levels)"));
        }
        let open = match self {
            Shape::Reference(_) => true,
            Shape::Grammar(_) => false,
            _ => children.iter().any(|child| child.open),
        };
        let captures =
            matches!(self, Shape::Capture(..) | Shape::MatchTime(..)) || children.iter().any(|child| child.captures);
        let (head, never_fails) = (Head::unbound(&self), self.never_fails());
        Ok(Arc::new(Node { shape: self, head, open, captures, never_fails, size: size + 1, depth: depth.unwrap_or(0) }))
    }
}

pub fn text(bytes: &[u8]) -> Result<Tree, Problem> {
    if let &[byte] = bytes { Shape::Set(ByteSet::from_iter([byte])) } else { Shape::Text(bytes.into()) }.build()
}

pub fn any(count: usize) -> Result<Tree, Problem> {
    if count == 1 { Shape::Set(ByteSet::ALL) } else { Shape::Any(count) }.build()
}

/// As in LPeg, what can never be reached is left out, so a grammar is not refused for a fault there.
pub fn sequence(first: Tree, second: Tree) -> Result<Tree, Problem> {
    if matches!(first.shape, Shape::Set(ByteSet::NONE)) { Ok(first) } else { Shape::Sequence([first, second]).build() }
}

pub fn choice(first: Tree, second: Tree) -> Result<Tree, Problem> {
    match (&first.shape, &second.shape) {
        _ if first.never_fails => Ok(first),
        (Shape::Set(ByteSet::NONE), _) => Ok(second),
        (_, Shape::Set(ByteSet::NONE)) => Ok(first),
        (Shape::Set(first), Shape::Set(second)) => Shape::Set(first.union(*second)).build(),
        _ => Shape::Choice([first, second]).build(),
    }
}

pub fn difference(wanted: Tree, unwanted: Tree) -> Result<Tree, Problem> {
    match (&wanted.shape, &unwanted.shape) {
        (Shape::Set(wanted), Shape::Set(unwanted)) => Shape::Set(wanted.without(*unwanted)).build(),
        _ => Shape::Sequence([Shape::Not(unwanted).build()?, wanted]).build(),
    }
}

pub fn behind(body: Tree) -> Result<Tree, Problem> {
    if body.captures {
        return Err("a look-behind pattern may not have captures".into());
    }
    let length = fixed_length(&body, None, 0, &mut { MAX_SIZE });
    Shape::Behind(length.ok_or("a look-behind pattern must have a fixed length")?, body).build()
}

/// A recursive rule runs out of depth, and a grammar that unfolds too far runs out of `budget`.
fn fixed_length(node: &Node, scope: Option<&Grammar>, depth: usize, budget: &mut usize) -> Option<usize> {
    *budget = budget.checked_sub(1).filter(|_| depth <= MAX_DEPTH)?;
    let mut length = |node: &Node, scope| fixed_length(node, scope, depth + 1, budget);
    let encoded = |&point: &u32| 1 + [0x80, 0x800, 0x1_0000].iter().filter(|&&start| point >= start).count();
    match &node.shape {
        Shape::Text(text) => Some(text.len()),
        Shape::Any(count) => Some(*count),
        Shape::Set(_) => Some(1),
        Shape::CodePoints(range) => Some(encoded(range.start())).filter(|&size| size == encoded(range.end())),
        Shape::Not(_) | Shape::Behind(..) => Some(0),
        Shape::Sequence(_) => node.shape.operands().try_fold(0, |sum, part| length(part, scope)?.checked_add(sum)),
        Shape::Choice(_) => {
            let mut lengths = node.shape.operands().map(|alternative| length(alternative, scope));
            lengths.next()?.filter(|&first| lengths.all(|other| other == Some(first)))
        }
        Shape::Reference(name) => length(&scope?.rules[scope?.find(name)?], scope),
        Shape::Grammar(grammar) => length(&grammar.rules[0], Some(grammar)),
        Shape::AtLeast(..) | Shape::AtMost(..) | Shape::Capture(..) | Shape::MatchTime(..) => None,
    }
}

/// A run of one operator can be longer than the thread's stack is deep.
impl Drop for Node {
    fn drop(&mut self) {
        fn take_operands(node: &mut Node, orphans: &mut Vec<Tree>) {
            if let Shape::Sequence(pair) | Shape::Choice(pair) = mem::replace(&mut node.shape, Shape::Any(0)) {
                orphans.extend(pair);
            }
        }
        let mut orphans = Vec::new();
        take_operands(self, &mut orphans);
        while let Some(orphan) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(orphan) {
                take_operands(&mut node, &mut orphans);
            }
        }
    }
}
