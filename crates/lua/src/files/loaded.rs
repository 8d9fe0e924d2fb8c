use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::Mode;
use crate::vm::{Code, Stack};

/// The first sweep comes when a VM holds this many files, which few do unless they reload.
const FIRST_SWEEP: usize = 64;

/// The shared code that one VM may refer to. The collector passes over shared code, so a sweep of the heap
/// finds what is no longer used, each time the list has doubled.
#[derive(Default)]
pub struct Loaded {
    pub mode: Cell<Mode>,
    /// By address.
    held: RefCell<Vec<Arc<Code>>>,
    sweep_at: Cell<usize>,
}

impl Loaded {
    /// Keeps `code` for a closure that is about to be made, and gives its address.
    pub fn hold(&self, stack: Stack, code: Arc<Code>) -> usize {
        if self.held.borrow().len() >= self.sweep_at.get().max(FIRST_SWEEP) {
            self.sweep(stack);
        }
        let (mut held, start) = (self.held.borrow_mut(), code.block().start);
        if let Err(position) = held.binary_search_by_key(&start, |code| code.block().start) {
            held.insert(position, code);
        }
        start
    }

    /// Lets go of the code that nothing in the VM refers to.
    pub fn sweep(&self, stack: Stack) {
        let mut held = self.held.borrow_mut();
        let mut used = vec![false; held.len()];
        stack.visit_code_references(|address| {
            let position = held.partition_point(|code| code.block().end <= address);
            if held.get(position).is_some_and(|code| code.block().contains(&address)) {
                used[position] = true;
            }
        });
        let mut used = used.into_iter();
        held.retain(|_| used.next() == Some(true));
        self.sweep_at.set(2 * held.len());
    }
}
