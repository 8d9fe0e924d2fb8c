//! The compiled code of files on disk.
//!
//! The cache holds a file's code until it is cleared, and then only remembers it. A file that is read again with the
//! same content gets the same code for as long as any VM has it, and code that nobody has is freed.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Weak};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::{Chunk, Failure, Problem, as_path, without_preamble};
use crate::vm::Code;

/// How one service uses the cache.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    On,
    /// It takes what is there, and adds nothing.
    Exist,
    Off,
}

#[derive(Default)]
pub struct Cache {
    /// By the path as it was written.
    files: RwLock<FxHashMap<Vec<u8>, Entry>>,
    hasher: RandomState,
}

struct Entry {
    cached: Option<Arc<Code>>,
    /// The digest of what was last read, and its code.
    latest: (u64, Weak<Code>),
}

impl Entry {
    fn is_needed(&self) -> bool {
        self.cached.is_some() || self.latest.1.strong_count() > 0
    }
}

impl Cache {
    pub fn find(&self, path: &[u8]) -> Option<Arc<Code>> {
        self.files.read().get(path)?.cached.clone()
    }

    pub fn clear(&self) {
        self.files.write().retain(|_, entry| {
            entry.cached = None;
            entry.is_needed()
        });
    }

    pub fn load(&self, path: &[u8], mode: Mode) -> Result<Chunk, Failure> {
        if let Some(code) = self.find(path).filter(|_| mode != Mode::Off) {
            return Ok(Chunk::Shared(code));
        }
        let text = std::fs::read(as_path(path)).map_err(|error| {
            let error = error.to_string();
            let cause = error.split(" (os error").next().unwrap_or_default();
            (Problem::Unreadable, [b"cannot open ", path, b": ", cause.as_bytes()].concat())
        })?;
        if mode != Mode::On {
            return Ok(Chunk::Private(text));
        }
        let digest = self.hasher.hash_one(&text);
        let unchanged = self
            .files
            .read()
            .get(path)
            .filter(|entry| entry.latest.0 == digest)
            .and_then(|entry| entry.latest.1.upgrade());
        let code = match unchanged {
            Some(code) => code,
            None => Arc::new(Code::compile(path, without_preamble(&text)).map_err(|error| (Problem::Invalid, error))?),
        };

        let mut files = self.files.write();
        if files.len() == files.capacity() {
            files.retain(|_, entry| entry.is_needed());
        }
        let entry = files.entry(path.to_vec()).or_insert(Entry { cached: None, latest: (digest, Weak::new()) });
        entry.latest = (digest, Arc::downgrade(&code));
        // If another service was quicker, all use its copy.
        Ok(Chunk::Shared(entry.cached.get_or_insert(code).clone()))
    }
}
