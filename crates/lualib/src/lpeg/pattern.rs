//! Patterns as Lua values. Each constructor gives a pattern, or nil and the problem.

use std::ffi::CStr;
use std::mem;

use skyloom_lua::{Object, Stack, Type};

use super::compiler::compile;
use super::grammar::Grammar;
use super::machine::Op;
use super::tree::{self, Problem, Shape, Tree};

#[derive(Default)]
pub struct Pattern {
    tree: Option<Tree>,
    code: Option<Box<[Op]>>,
}

impl Object for Pattern {
    const NAME: &'static CStr = c"lpeg pattern";
}

impl Object for Grammar {
    const NAME: &'static CStr = c"lpeg grammar";
}

impl Pattern {
    fn tree(&self) -> Tree {
        self.tree.clone().expect("only finished patterns reach Lua")
    }

    /// Most patterns are only ever operands, so it is compiled by its first match.
    pub fn code(&mut self) -> Result<&[Op], Problem> {
        if self.code.is_none() {
            self.code = Some(compile(&self.tree())?);
        }
        Ok(self.code.as_deref().unwrap_or_default())
    }
}

/// Checks that the first arguments are patterns, and pushes what `make` makes of them. The userdata comes first, so
/// that no tree is held while Lua can raise.
fn build<const OPERANDS: usize>(stack: Stack, make: impl FnOnce([Tree; OPERANDS]) -> Result<Tree, Problem>) -> i32 {
    let operands: [_; OPERANDS] = std::array::from_fn(|index| stack.check_object::<Pattern>(index as i32 + 1));
    stack.push_object::<Pattern>();
    let result = stack.check_object::<Pattern>(-1);
    match make(operands.map(|operand| operand.with(|pattern| pattern.tree()))) {
        Ok(tree) => {
            result.with(|pattern| pattern.tree = Some(tree));
            1
        }
        Err(problem) => stack.push_nil() + stack.push(problem),
    }
}

/// Copies the metamethods of a table to the patterns' metatable, and has `getmetatable` give that table in its place.
pub fn set_operators(stack: Stack) -> i32 {
    stack.check_type(1, Type::Table);
    stack.push_object::<Pattern>();
    stack.push_metatable(-1);
    for name in [c"__index", c"__add", c"__sub", c"__mul", c"__div", c"__mod", c"__pow", c"__unm", c"__len"] {
        stack.push_field(1, name);
        stack.pop_into_field(-2, name);
    }
    stack.push_copy(1);
    stack.pop_into_field(-2, c"__metatable");
    0
}

pub fn text(stack: Stack) -> i32 {
    let bytes = stack.check_bytes(1);
    build(stack, |[]| tree::text(bytes))
}

pub fn any(stack: Stack) -> i32 {
    let count = stack.check_integer(1);
    build(stack, |[]| {
        let bytes = tree::any(count.unsigned_abs() as usize)?;
        if count < 0 { Shape::Not(bytes).build() } else { Ok(bytes) }
    })
}

pub fn set(stack: Stack) -> i32 {
    let set = stack.check_bytes(1).iter().copied().collect();
    build(stack, |[]| Shape::Set(set).build())
}

pub fn code_points(stack: Stack) -> i32 {
    let range = stack.check_fits(1)..=stack.check_fits(2);
    build(stack, |[]| Shape::CodePoints(range).build())
}

pub fn sequence(stack: Stack) -> i32 {
    build(stack, |[first, second]| tree::sequence(first, second))
}

pub fn choice(stack: Stack) -> i32 {
    build(stack, |[first, second]| tree::choice(first, second))
}

pub fn difference(stack: Stack) -> i32 {
    build(stack, |[wanted, unwanted]| tree::difference(wanted, unwanted))
}

pub fn repetition(stack: Stack) -> i32 {
    let count = stack.check_integer(2);
    let shape = if count < 0 { Shape::AtMost } else { Shape::AtLeast };
    build(stack, |[body]| shape(count.unsigned_abs() as usize, body).build())
}

pub fn negation(stack: Stack) -> i32 {
    build(stack, |[body]| Shape::Not(body).build())
}

pub fn behind(stack: Stack) -> i32 {
    build(stack, |[body]| tree::behind(body))
}

pub fn capture(stack: Stack) -> i32 {
    let (tag, shape) = (stack.check_integer(2), if stack.is_true(3) { Shape::MatchTime } else { Shape::Capture });
    build(stack, |[body]| shape(tag, body).build())
}

pub fn reference(stack: Stack) -> i32 {
    let name = stack.check_bytes(1);
    build(stack, |[]| Shape::Reference(name.into()).build())
}

pub fn fingerprint(stack: Stack) -> i32 {
    let pattern = stack.check_object::<Pattern>(1);
    stack.push_with(|out| super::fingerprint::write(&pattern.with(|pattern| pattern.tree()), out))
}

pub fn grammar(stack: Stack) -> i32 {
    stack.check_type(1, Type::Table);
    stack.check_type(2, Type::Table);
    // Lua owns the rules while they are gathered, since that can raise.
    stack.push_object::<Grammar>();
    let grammar = stack.check_object::<Grammar>(-1);
    for position in (1..).take_while(|&position| stack.push_item(1, position) != Type::Nil) {
        stack.push_item(2, position);
        let (name, rule) = (stack.check_bytes(-2), stack.check_object::<Pattern>(-1));
        grammar.with(|grammar| grammar.add(name, rule.with(|rule| rule.tree())));
        stack.pop(2);
    }
    build(stack, |[]| grammar.with(mem::take).finish())
}
