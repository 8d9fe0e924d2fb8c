//! Tables that all VMs share. `vm/sky.h` tells how that works.

use std::collections::BTreeMap;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::layout::{Value, tag};
use super::stack::api;
use super::{Block, Stack, sys};

/// One version of some data: a table and all that it reaches.
pub struct Frozen {
    /// No two versions have the same.
    pub serial: u64,
    pub remains: Arc<Remains>,
}

/// What a VM holds when it has kept only strings of a version. Once nobody has the tables, only the pages of such
/// strings stay in memory, so that one remembered name does not keep a large version.
pub struct Remains {
    pub block: Block,
    /// Sizes by address.
    strings: Mutex<BTreeMap<usize, usize>>,
}

impl Remains {
    /// The caller must still hold the [`Frozen`].
    pub fn keep_string(&self, address: usize, size: usize) {
        self.strings.lock().insert(address, size);
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        if Arc::strong_count(&self.remains) == 1 {
            return;
        }
        let (block, strings) = (self.remains.block.addresses(), std::mem::take(&mut *self.remains.strings.lock()));
        let mut unused = block.start;
        for (address, size) in strings.into_iter().chain([(block.end, 0)]) {
            // SAFETY: this lies in the block, between the strings that VMs still refer to.
            unsafe { sys::sky_discard(with_exposed_provenance_mut(unused), address - unused) };
            unused = address + size;
        }
    }
}

impl Stack {
    /// Copies out the table on top as a version of the data `id`. If something in it cannot be shared, pushes the
    /// table that holds that, its key, and what it is. `vm/frozen.c` explains `plain` and `first`.
    pub(crate) fn freeze(self, id: i64, plain: bool, first: bool) -> Option<Frozen> {
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        let mut size = 0;
        let start = api!(self.sys::sky_freezetable(id, plain.into(), first.into(), &mut size));
        let remains = Arc::new(Remains { block: Block::new(start, size)?, strings: Mutex::default() });
        Some(Frozen { serial: SERIALS.fetch_add(1, Relaxed), remains })
    }

    /// Pushes the root of the version whose block starts at `start`. The VM must hold that version.
    pub(crate) fn push_frozen(self, start: usize) {
        self.fields();
        self.push_value(Value { bits: start as u64, tag: tag::TABLE });
    }

    /// Points this VM's references at what the table on top has: versions by id, and functions by those they replace.
    pub(crate) fn renew(self) {
        api!(self.sys::sky_renew());
    }
}
