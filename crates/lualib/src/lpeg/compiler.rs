//! From a tree to the machine's instructions.

use super::grammar::{Grammar, shown};
use super::machine::Op;
use super::tree::{Node, Problem, Shape};

pub fn compile(node: &Node) -> Result<Box<[Op]>, Problem> {
    let mut compiler = Compiler::default();
    compiler.pattern(node, None)?;
    let Compiler { mut code, labels } = compiler;
    code.push(Op::Accept);
    for target in code.iter_mut().filter_map(Op::target) {
        *target = labels[*target];
    }
    // With tail calls, a search such as `P { needle + 1 * V(1) }` needs no stack.
    for at in 1..code.len() {
        if let [Op::Call(rule), Op::Return] = code[at - 1..=at] {
            code[at - 1] = Op::Jump(rule);
        }
    }
    Ok(code.into())
}

/// Until the end, an instruction's target is an index into `labels`.
#[derive(Default)]
struct Compiler {
    code: Vec<Op>,
    labels: Vec<usize>,
}

/// The innermost grammar, and the label of its first rule. Those of the others follow.
type Scope<'a> = Option<(&'a Grammar, usize)>;

impl Compiler {
    fn label(&mut self) -> usize {
        self.labels.push(0);
        self.labels.len() - 1
    }

    fn place(&mut self, label: usize) {
        self.labels[label] = self.code.len();
    }

    fn pattern(&mut self, node: &Node, scope: Scope) -> Result<(), Problem> {
        match &node.shape {
            Shape::Text(text) => self.code.push(Op::Text(text.clone())),
            Shape::Any(count) => self.code.push(Op::Any(*count)),
            Shape::Set(set) => self.code.push(Op::Set(*set)),
            Shape::CodePoints(range) => self.code.push(Op::CodePoint(range.clone())),
            Shape::Sequence(_) => node.shape.operands().try_for_each(|part| self.pattern(part, scope))?,
            Shape::Choice(_) => self.choice(node, scope)?,
            Shape::AtLeast(count, body) => self.at_least(*count, body, scope)?,
            Shape::AtMost(count, body) => self.at_most(*count, body, scope)?,
            Shape::Not(body) => {
                let absent = self.label();
                self.attempt(body, scope, absent, Op::Reject)?;
                self.place(absent);
            }
            Shape::Behind(length, body) => {
                self.code.push(Op::Back(*length));
                self.pattern(body, scope)?;
            }
            Shape::Capture(tag, body) | Shape::MatchTime(tag, body) => {
                self.code.push(Op::Open(*tag));
                self.pattern(body, scope)?;
                self.code.push(if let Shape::Capture(..) = node.shape { Op::Close } else { Op::Ask });
            }
            Shape::Reference(name) => {
                let (grammar, first) = scope.ok_or_else(|| format!("rule '{}' used outside a grammar", shown(name)))?;
                self.code.push(Op::Call(first + grammar.index_of(name)?));
            }
            Shape::Grammar(grammar) => self.grammar(grammar)?,
        }
        Ok(())
    }

    /// Opens a choice point for `body`, unless the next byte shows that it would only fail.
    fn prepare(&mut self, body: &Node, scope: Scope, on_failure: usize) -> Result<(), Problem> {
        let head = scope.map_or(Ok(body.head), |(grammar, _)| grammar.head_of(body))?;
        self.code.push(head.guard().map_or(Op::Try(on_failure), |first| Op::TryIf(first, on_failure)));
        Ok(())
    }

    fn attempt(&mut self, body: &Node, scope: Scope, on_failure: usize, on_success: Op) -> Result<(), Problem> {
        self.prepare(body, scope, on_failure)?;
        self.pattern(body, scope)?;
        self.code.push(on_success);
        Ok(())
    }

    fn choice(&mut self, node: &Node, scope: Scope) -> Result<(), Problem> {
        let (end, mut alternatives) = (self.label(), node.shape.operands().peekable());
        while let Some(alternative) = alternatives.next() {
            if alternatives.peek().is_none() {
                self.pattern(alternative, scope)?;
            } else {
                let next = self.label();
                self.attempt(alternative, scope, next, Op::Commit(end))?;
                self.place(next);
            }
        }
        self.place(end);
        Ok(())
    }

    fn at_least(&mut self, count: usize, body: &Node, scope: Scope) -> Result<(), Problem> {
        (0..count).try_for_each(|_| self.pattern(body, scope))?;
        if let Shape::Set(set) = body.shape {
            self.code.push(Op::Span(set));
            return Ok(());
        }
        let (again, end) = (self.label(), self.label());
        self.place(again);
        self.attempt(body, scope, end, Op::Commit(again))?;
        self.place(end);
        Ok(())
    }

    fn at_most(&mut self, count: usize, body: &Node, scope: Scope) -> Result<(), Problem> {
        let end = self.label();
        for _ in 0..count {
            let next = self.label();
            self.attempt(body, scope, end, Op::Commit(next))?;
            self.place(next);
        }
        self.place(end);
        Ok(())
    }

    fn grammar(&mut self, grammar: &Grammar) -> Result<(), Problem> {
        let (end, first) = (self.label(), self.labels.len());
        self.labels.resize(first + grammar.rules.len(), 0);
        self.code.extend([Op::Call(first), Op::Jump(end)]);
        for (rule, label) in grammar.rules.iter().zip(first..) {
            self.place(label);
            self.pattern(rule, Some((grammar, first)))?;
            self.code.push(Op::Return);
        }
        self.place(end);
        Ok(())
    }
}
