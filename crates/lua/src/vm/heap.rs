//! A VM's allocator, which counts what it gives.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use libmimalloc_sys::{mi_collect, mi_free, mi_malloc, mi_process_info, mi_realloc};
use skyloom_kernel::{HeapSize, Service};

use super::huge_pages::{self, LARGE_HEAP};

/// A heap is reported at this size, and then each time it has doubled.
const FIRST_WARNING: usize = 32 << 20;

/// Only the VM's thread writes, so nothing here needs a locked instruction. Others read the size.
pub struct Heap {
    used: AtomicUsize,
    blocks: AtomicUsize,
    /// The least of the two below and, until it is passed, `LARGE_HEAP`, so that an allocation makes one comparison.
    threshold: AtomicUsize,
    limit: AtomicUsize,
    warning: AtomicUsize,
    service: Weak<Service>,
}

impl Heap {
    pub fn new(service: &Arc<Service>) -> Heap {
        let [used, threshold, limit, warning] = [0, LARGE_HEAP, usize::MAX, FIRST_WARNING].map(AtomicUsize::new);
        Heap { used, blocks: AtomicUsize::new(0), threshold, limit, warning, service: Arc::downgrade(service) }
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    pub fn size(&self) -> HeapSize {
        HeapSize { bytes: self.used(), blocks: self.blocks.load(Relaxed) }
    }

    pub fn set_limit(&self, bytes: usize) {
        self.limit.store(bytes, Relaxed);
        self.set_threshold(self.used());
    }

    fn set_threshold(&self, used: usize) {
        let next_step = if used > LARGE_HEAP { self.warning.load(Relaxed) } else { LARGE_HEAP };
        self.threshold.store(next_step.min(self.limit.load(Relaxed)), Relaxed);
    }

    pub fn log(&self, what: &str, bytes: usize) {
        self.service
            .upgrade()
            .inspect(|service| service.log(format!("{what} {:.2} M", bytes as f64 / (1 << 20) as f64)));
    }

    #[cold]
    fn allows(&self, used: usize) -> bool {
        if used > self.limit.load(Relaxed) {
            return false;
        }
        huge_pages::allow();
        if used > self.warning.load(Relaxed) {
            self.log("Memory warning", used);
            self.warning.store((used + 1).checked_next_power_of_two().unwrap_or(usize::MAX), Relaxed);
        }
        self.set_threshold(used);
        true
    }
}

/// mimalloc gives pages back only in passing, and only those of the calling thread, so an idle node would keep them.
pub fn return_free_memory() {
    // SAFETY: it has no preconditions.
    unsafe { mi_collect(true) }
}

/// The memory of the whole process.
pub fn resident_bytes() -> usize {
    let (mut resident, unwanted) = (0, ptr::null_mut());
    // SAFETY: it writes only through the pointers that are not null.
    unsafe { mi_process_info(unwanted, unwanted, unwanted, &mut resident, unwanted, unwanted, unwanted, unwanted) };
    resident
}

/// Lua's `lua_Alloc`.
pub(super) unsafe extern "C" fn allocate(
    heap: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    size: usize,
) -> *mut c_void {
    // SAFETY: `Vm` keeps the heap until the state is closed, and Lua passes only blocks that it was given here.
    unsafe {
        let heap = &*heap.cast::<Heap>();
        // For a new block, Lua passes its type in place of the old size.
        let old_size = if block.is_null() { 0 } else { old_size };
        let used = heap.used() - old_size + size;
        let other_blocks = heap.blocks.load(Relaxed) - usize::from(!block.is_null());
        if size == 0 {
            heap.used.store(used, Relaxed);
            heap.blocks.store(other_blocks, Relaxed);
            mi_free(block);
            return ptr::null_mut();
        }
        if used > heap.threshold.load(Relaxed) && size > old_size && !heap.allows(used) {
            return ptr::null_mut();
        }
        let block = if block.is_null() { mi_malloc(size) } else { mi_realloc(block, size) };
        if !block.is_null() {
            heap.used.store(used, Relaxed);
            heap.blocks.store(other_blocks + 1, Relaxed);
        }
        block
    }
}
