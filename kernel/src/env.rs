use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::c_char;

use parking_lot::RwLock;

/// The node's settings as services read them. A key can be set once, so a value never moves or changes.
#[derive(Default)]
pub struct Env {
    /// Each value ends in a zero byte, for C.
    values: RwLock<HashMap<Vec<u8>, Vec<u8>>>,
}

impl Env {
    /// The value of `key`.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Vec<u8>> {
        self.values.read().get(key.as_ref()).map(|value| value[..value.len() - 1].to_vec())
    }

    /// Sets `key` unless it is set already, and tells whether it did.
    pub fn set(&self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> bool {
        match self.values.write().entry(key.as_ref().to_vec()) {
            Entry::Vacant(entry) => {
                entry.insert([value.as_ref(), b"\0"].concat());
                true
            }
            Entry::Occupied(_) => false,
        }
    }

    /// The value as a C string that lives as long as the node, or NULL.
    pub(crate) fn get_pointer(&self, key: &[u8]) -> *const c_char {
        self.values.read().get(key).map_or(std::ptr::null(), |value| value.as_ptr().cast())
    }
}
