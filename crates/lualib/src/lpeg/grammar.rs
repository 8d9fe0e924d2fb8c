//! Binds references to rules, and refuses a grammar whose match might never end.

use std::collections::{BTreeSet, HashMap};
use std::iter;

use super::head::Head;
use super::tree::{Node, Problem, Shape, Tree};

const MAX_RULES: usize = 10_000;

/// The first rule is the initial one.
#[derive(Default)]
pub struct Grammar {
    pub rules: Vec<Tree>,
    /// One for each rule, once the grammar is finished.
    pub heads: Vec<Head>,
    indices: HashMap<Box<[u8]>, usize>,
}

/// A name for an error. Its first byte only tells the types of Lua's keys apart.
pub fn shown(name: &[u8]) -> String {
    String::from_utf8_lossy(name.get(1..).unwrap_or_default()).into_owned()
}

impl Grammar {
    pub fn add(&mut self, name: &[u8], rule: Tree) {
        self.indices.insert(name.into(), self.rules.len());
        self.rules.push(rule);
    }

    pub fn finish(mut self) -> Result<Tree, Problem> {
        if !(1..=MAX_RULES).contains(&self.rules.len()) {
            return Err(format!("a grammar must have from 1 to {MAX_RULES} rules"));
        }
        self.heads = self.find_heads()?;
        for rule in self.used_rules()? {
            self.check_loops(rule)?;
        }
        Shape::Grammar(Box::new(self)).build()
    }

    pub fn find(&self, name: &[u8]) -> Option<usize> {
        self.indices.get(name).copied()
    }

    /// The rules with their names: the initial one, and then the others by name.
    pub fn sorted_rules(&self) -> Vec<(&[u8], &Node)> {
        let mut names: Vec<_> = self.indices.iter().collect();
        names.sort_by_key(|&(name, &index)| (index != 0, name));
        names.into_iter().map(|(name, &index)| (&**name, &*self.rules[index])).collect()
    }

    pub fn index_of(&self, name: &[u8]) -> Result<usize, Problem> {
        self.find(name).ok_or_else(|| format!("rule '{}' undefined in given grammar", shown(name)))
    }

    /// The head of a part of one of the rules.
    pub fn head_of(&self, node: &Node) -> Result<Head, Problem> {
        Head::bound(node, &|name| Ok(self.heads[self.index_of(name)?]))
    }

    fn name_of(&self, rule: usize) -> String {
        self.indices.iter().find(|entry| *entry.1 == rule).map(|entry| shown(entry.0)).unwrap_or_default()
    }

    /// A rule waits for the heads of those that it can begin with. One that waits for itself is left recursive.
    fn find_heads(&self) -> Result<Vec<Head>, Problem> {
        let mut heads: Vec<Option<Head>> = vec![None; self.rules.len()];
        for start in 0..self.rules.len() {
            let mut waiting = vec![start];
            while let Some(&rule) = waiting.last() {
                let known =
                    |name: &[u8]| self.find(name).and_then(|index| heads[index]).ok_or_else(|| self.index_of(name));
                match Head::bound(&self.rules[rule], &known) {
                    Ok(head) => {
                        heads[rule] = Some(head);
                        waiting.pop();
                    }
                    Err(Ok(needed)) if waiting.contains(&needed) => {
                        return Err(format!("rule '{}' may be left recursive", self.name_of(needed)));
                    }
                    Err(needed) => waiting.push(needed?),
                }
            }
        }
        Ok(heads.into_iter().flatten().collect())
    }

    /// The initial rule, and those that a reference names. As in LPeg, the others may hold an empty loop.
    fn used_rules(&self) -> Result<BTreeSet<usize>, Problem> {
        let mut used = BTreeSet::from([0]);
        for node in self.rules.iter().flat_map(|rule| open_nodes(rule)) {
            if let Shape::Reference(name) = &node.shape {
                used.insert(self.index_of(name)?);
            }
        }
        Ok(used)
    }

    fn check_loops(&self, rule: usize) -> Result<(), Problem> {
        open_nodes(&self.rules[rule]).try_for_each(|node| match &node.shape {
            Shape::AtLeast(_, body) if self.head_of(body)?.nullable => {
                Err(format!("empty loop in rule '{}'", self.name_of(rule)))
            }
            _ => Ok(()),
        })
    }
}

/// The parts of a rule that hold a reference. The others were checked when they were built.
fn open_nodes(rule: &Node) -> impl Iterator<Item = &Node> {
    let mut rest = vec![rule];
    iter::from_fn(move || {
        let node = iter::from_fn(|| rest.pop()).find(|node| node.open)?;
        rest.extend(node.shape.children().iter().map(|child| &**child));
        Some(node)
    })
}
