use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use crossbeam::utils::CachePadded;
use rustc_hash::FxHashMap;

use crate::sync::SpinLock;

/// Neighbouring ids fall in different shards, so threads that look them up share no cache line.
const SHARDS: usize = 256;

/// A concurrent table that numbers its entries from 1 upwards. An id returns only after the count has wrapped, so a
/// stale one finds nothing instead of a stranger.
pub struct IdMap<T> {
    shards: Box<[Shard<T>; SHARDS]>,
    last_id: AtomicU32,
    count: AtomicUsize,
    id_mask: u32,
}

type Shard<T> = CachePadded<SpinLock<FxHashMap<u32, T>>>;

impl<T: Clone> IdMap<T> {
    pub fn new(id_bits: u32) -> Self {
        IdMap {
            shards: Box::new(std::array::from_fn(|_| CachePadded::default())),
            last_id: AtomicU32::new(0),
            count: AtomicUsize::new(0),
            id_mask: (1 << id_bits) - 1,
        }
    }

    /// Adds what `make` builds from a free id, and gives a clone of it. Fails if every id is in use.
    pub fn insert(&self, make: impl FnOnce(u32) -> T) -> Option<T> {
        if self.count.fetch_add(1, Relaxed) >= self.id_mask as usize {
            self.count.fetch_sub(1, Relaxed);
            return None;
        }
        loop {
            let id = self.last_id.fetch_add(1, Relaxed).wrapping_add(1) & self.id_mask;
            let mut shard = self.shard(id).lock();
            if id != 0 && !shard.contains_key(&id) {
                return Some(shard.entry(id).or_insert(make(id)).clone());
            }
        }
    }

    pub fn remove(&self, id: u32) -> Option<T> {
        self.shard(id).lock().remove(&id).inspect(|_| _ = self.count.fetch_sub(1, Relaxed))
    }

    /// Runs `visit` under a spinlock, which saves cloning the entry. It must be brief.
    #[inline(always)]
    pub fn with<R>(&self, id: u32, visit: impl FnOnce(Option<&T>) -> R) -> R {
        visit(self.shard(id).lock().get(&id))
    }

    pub fn get(&self, id: u32) -> Option<T> {
        self.with(id, |entry| entry.cloned())
    }

    pub fn len(&self) -> usize {
        self.count.load(Relaxed)
    }

    pub fn values(&self) -> Vec<T> {
        let mut values = Vec::with_capacity(self.len());
        self.shards.iter().for_each(|shard| values.extend(shard.lock().values().cloned()));
        values
    }

    #[inline]
    fn shard(&self, id: u32) -> &Shard<T> {
        &self.shards[id as usize % SHARDS]
    }
}

#[cfg(test)]
mod tests {
    use super::IdMap;

    #[test]
    fn ids_advance_then_wrap_past_zero_and_those_in_use() {
        let map = IdMap::new(2);
        assert_eq!([map.insert(|id| id), map.insert(|id| id)], [Some(1), Some(2)]);
        map.remove(2);
        assert_eq!([map.insert(|id| id), map.insert(|id| id), map.insert(|id| id)], [Some(3), Some(2), None]);
        assert_eq!(map.len(), 3);
    }
}
