//! The compiled code of files on disk.
//!
//! The cache holds a file's code until it is cleared, and then only remembers it. A file that is read again with the
//! same content gets the same code for as long as any VM has it, and code that nobody has is freed.
//!
//! A reload *stages* new versions, which no service loads until they are all published at once.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Weak};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use skyloom_kernel::{Handle, Service};

use super::users::Users;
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

#[derive(Default)]
struct Entry {
    cached: Option<Arc<Code>>,
    /// The digest of what was last read, and its code.
    latest: (u64, Weak<Code>),
    staged: Option<(u64, Arc<Code>)>,
    /// What was cached when the staged version was published, until the reload is over.
    replaced: Option<Arc<Code>>,
    users: Users,
}

impl Entry {
    fn is_needed(&self) -> bool {
        self.cached.is_some() || self.staged.is_some() || self.latest.1.strong_count() > 0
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

    pub(super) fn load(&self, service: &Service, path: &[u8], mode: Mode) -> Result<Chunk, Failure> {
        // A user is noted under the same lock, so whoever has published a version then finds all who got an older one.
        if let Some(entry) = self.files.read().get(path).filter(|_| mode != Mode::Off)
            && let Some(code) = &entry.cached
        {
            entry.users.add(service);
            return Ok(Chunk::Shared(code.clone()));
        }
        let text = read(path)?;
        if mode != Mode::On {
            return Ok(Chunk::Private(text));
        }
        let (digest, code) = self.compile(path, &text)?;

        let mut files = self.files.write();
        if files.len() == files.capacity() {
            files.retain(|_, entry| entry.is_needed());
        }
        let entry = files.entry(path.to_vec()).or_default();
        entry.users.add(service);
        // If another service was quicker, all use its copy.
        let code = entry.cached.get_or_insert_with(|| {
            entry.latest = (digest, Arc::downgrade(&code));
            code
        });
        Ok(Chunk::Shared(code.clone()))
    }

    fn compile(&self, path: &[u8], text: &[u8]) -> Result<(u64, Arc<Code>), Failure> {
        let digest = self.hasher.hash_one(text);
        let unchanged = self
            .files
            .read()
            .get(path)
            .filter(|entry| entry.latest.0 == digest)
            .and_then(|entry| entry.latest.1.upgrade());
        let code = match unchanged {
            Some(code) => code,
            None => Arc::new(Code::compile(path, without_preamble(text)).map_err(|error| (Problem::Invalid, error))?),
        };
        Ok((digest, code))
    }

    pub fn paths(&self) -> Vec<Vec<u8>> {
        let files = self.files.read();
        files.iter().filter(|(_, entry)| entry.latest.1.strong_count() > 0).map(|(path, _)| path.clone()).collect()
    }

    pub fn has_changed(&self, path: &[u8]) -> bool {
        let Ok(text) = read(path) else { return false };
        let digest = self.hasher.hash_one(&text[..]);
        self.files.read().get(path).is_some_and(|entry| entry.latest.0 != digest)
    }

    /// The services that have loaded a file, some of which may have ended.
    pub fn users(&self, path: &[u8]) -> Vec<Handle> {
        self.files.read().get(path).map(|entry| entry.users.list()).unwrap_or_default()
    }

    pub fn add_user(&self, service: &Service, path: &[u8]) {
        if let Some(entry) = self.files.read().get(path) {
            entry.users.add(service);
        }
    }

    /// Reads a file for the reload that is under way, unless that has it already.
    pub fn stage(&self, path: &[u8]) -> Result<Arc<Code>, Failure> {
        if let Some((_, code)) = self.files.read().get(path).and_then(|entry| entry.staged.clone()) {
            return Ok(code);
        }
        let version = self.compile(path, &read(path)?)?;
        Ok(self.files.write().entry(path.to_vec()).or_default().staged.get_or_insert(version).1.clone())
    }

    /// What a service would have loaded before the reload that is under way.
    pub fn find_unstaged(&self, path: &[u8]) -> Option<Arc<Code>> {
        self.files.read().get(path).and_then(|entry| entry.replaced.clone().or_else(|| entry.cached.clone()))
    }

    pub fn publish(&self) {
        for entry in self.files.write().values_mut() {
            if let Some((digest, code)) = &entry.staged {
                entry.latest = (*digest, Arc::downgrade(code));
                entry.replaced = entry.cached.replace(code.clone());
            }
        }
    }

    pub fn unstage(&self) {
        self.files.write().retain(|_, entry| {
            (entry.staged, entry.replaced) = (None, None);
            entry.is_needed()
        });
    }
}

fn read(path: &[u8]) -> Result<Vec<u8>, Failure> {
    std::fs::read(as_path(path)).map_err(|error| {
        let error = error.to_string();
        let cause = error.split(" (os error").next().unwrap_or_default();
        (Problem::Unreadable, [b"cannot open ", path, b": ", cause.as_bytes()].concat())
    })
}
