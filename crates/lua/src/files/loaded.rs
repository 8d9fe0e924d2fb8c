use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use super::Mode;
use crate::vm::{Code, Frozen, Reference, Remains, Stack};

/// The first sweep comes when a VM holds this many blocks, which few do unless they reload.
const FIRST_SWEEP: usize = 64;

/// The shared code and tables that one VM may refer to. The collector passes over them, so a sweep of the heap finds
/// what is no longer used, each time the list has doubled.
#[derive(Default)]
pub struct Loaded {
    pub mode: Cell<Mode>,
    /// By address.
    held: RefCell<Vec<Held>>,
    sweep_at: Cell<usize>,
    loads: Cell<u32>,
}

enum Held {
    /// With the number of the VM's latest load of it, or 0 if only a reload has looked at it.
    Code(Arc<Code>, u32),
    Tables(Arc<Frozen>),
    Strings(Arc<Remains>),
}

impl Held {
    fn addresses(&self) -> &Range<usize> {
        match self {
            Held::Code(code, _) => code.block.addresses(),
            Held::Tables(frozen) => frozen.remains.block.addresses(),
            Held::Strings(remains) => remains.block.addresses(),
        }
    }
}

/// What a sweep has found of one block.
#[derive(Clone, Default)]
struct Use {
    whole: bool,
    strings: Vec<(usize, usize)>,
}

impl Loaded {
    /// Keeps `code` for a closure that is about to be made, and gives its address.
    pub fn hold_code(&self, stack: Stack, code: Arc<Code>) -> usize {
        self.hold(stack, Held::Code(code, self.count_load()))
    }

    /// As `hold_code`, but the VM does not count as having loaded it.
    pub fn borrow_code(&self, stack: Stack, code: Arc<Code>) -> usize {
        let start = code.block.addresses().start;
        let is_held = self.held.borrow().binary_search_by_key(&start, |held| held.addresses().start).is_ok();
        if is_held { start } else { self.hold(stack, Held::Code(code, 0)) }
    }

    /// Makes the held code whose block starts there the latest that was loaded, and gives it.
    pub fn adopt(&self, start: usize) -> Option<Arc<Code>> {
        let mut held = self.held.borrow_mut();
        let position = held.binary_search_by_key(&start, |held| held.addresses().start).ok()?;
        let Held::Code(code, load) = &mut held[position] else { return None };
        *load = self.count_load();
        Some(code.clone())
    }

    /// The address and the load's number of a file's latest version among the loads before `before`.
    pub fn version_before(&self, path: &[u8], before: u32) -> Option<(usize, u32)> {
        let held = self.held.borrow();
        let versions = held.iter().filter_map(|held| match held {
            Held::Code(code, load) if (1..before).contains(load) && *code.path == *path => {
                Some((held.addresses().start, *load))
            }
            _ => None,
        });
        versions.max_by_key(|&(_, load)| load)
    }

    fn count_load(&self) -> u32 {
        self.loads.set(self.loads.get() % (u32::MAX - 1) + 1);
        self.loads.get()
    }

    /// Keeps a version whose root is about to be pushed, and gives its address.
    pub fn hold_tables(&self, stack: Stack, frozen: Arc<Frozen>) -> usize {
        self.hold(stack, Held::Tables(frozen))
    }

    fn hold(&self, stack: Stack, wanted: Held) -> usize {
        if self.held.borrow().len() >= self.sweep_at.get().max(FIRST_SWEEP) {
            self.sweep(stack);
        }
        let (mut held, start) = (self.held.borrow_mut(), wanted.addresses().start);
        match held.binary_search_by_key(&start, |held| held.addresses().start) {
            Ok(position) => held[position] = wanted,
            Err(position) => held.insert(position, wanted),
        }
        start
    }

    /// Lets go of what nothing in the VM refers to.
    pub fn sweep(&self, stack: Stack) {
        let mut held = self.held.borrow_mut();
        let mut uses = vec![Use::default(); held.len()];
        stack.visit_shared(|Reference { address, string_size }| {
            let position = held.partition_point(|held| held.addresses().end <= address);
            let Some(found) = uses.get_mut(position) else { return };
            match (&held[position], string_size) {
                (Held::Tables(_), Some(size)) if !found.whole => found.strings.push((address, size)),
                _ => found.whole = true,
            }
        });
        *held = held.drain(..).zip(uses).filter_map(|(held, found)| narrow(held, &found)).collect();
        self.sweep_at.set(2 * held.len());
    }
}

fn narrow(held: Held, found: &Use) -> Option<Held> {
    match held {
        _ if found.whole => Some(held),
        Held::Tables(frozen) if !found.strings.is_empty() => {
            found.strings.iter().for_each(|&(address, size)| frozen.remains.keep_string(address, size));
            Some(Held::Strings(frozen.remains.clone()))
        }
        _ => None,
    }
}
