//! The `snlua` module, and what its services have in common.

use std::ffi::CStr;
use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use skyloom_kernel::{Instance, Module, Service};

use crate::api;
use crate::files::Files;
use crate::host::LuaService;
use crate::vm::{Frozen, Function, Key, Stack, entry};

/// A Lua module that is written in Rust.
pub struct Library {
    /// What `require` calls it.
    pub name: &'static CStr,
    /// Its fields.
    pub functions: &'static [(&'static CStr, Function)],
}

/// Launches Lua services.
pub struct LuaModule(Arc<Runtime>);

pub(crate) struct Runtime {
    pub files: Files,
    /// The current version of each piece of shared data, by its id.
    pub published: RwLock<FxHashMap<i64, Arc<Frozen>>>,
    pub keys: Keys,
    /// Whether a call fails when its handler ends without a reply.
    pub strict_reply: bool,
    pub libraries: Vec<&'static Library>,
}

/// The field names that every message needs.
pub(crate) struct Keys {
    pub id: Key,
    pub pack: Key,
    pub unpack: Key,
    pub dispatch: Key,
    pub pairs: Key,
}

impl LuaModule {
    /// The libraries that every service can require.
    pub fn own_libraries() -> &'static [&'static Library] {
        &api::LIBRARIES
    }

    /// A module whose services can require `libraries` as well as the host's own.
    pub fn new(files: Files, libraries: &[&'static Library], strict_reply: bool) -> LuaModule {
        crate::vm::huge_pages::hold_back();
        let libraries: Vec<_> = api::LIBRARIES.iter().chain(libraries).copied().collect();
        libraries.iter().for_each(|library| library.prepare());
        let [id, pack, unpack, dispatch, pairs] =
            ["id", "pack", "unpack", "dispatch", "__pairs"].map(|name| Key::new(name.as_bytes()));
        LuaModule(Arc::new(Runtime {
            files,
            published: RwLock::default(),
            keys: Keys { id, pack, unpack, dispatch, pairs },
            strict_reply,
            libraries,
        }))
    }

    /// The Lua files of its node.
    pub fn files(&self) -> &Files {
        &self.0.files
    }
}

impl Module for LuaModule {
    fn launch(&self, service: &Arc<Service>, parameter: Option<&[u8]>) -> Result<Box<dyn Instance>, String> {
        let words =
            parameter.filter(|words| !words.trim_ascii().is_empty()).ok_or("snlua needs the name of a service")?;
        Ok(Box::new(LuaService::new(service, self.0.clone(), words)))
    }

    /// These scripts run a game's code, which their first argument names.
    fn words_in_label(&self, first_word: &[u8]) -> usize {
        if matches!(first_word, b"snaxd" | b"service_cell") { 2 } else { 1 }
    }

    fn tidy(&self) {
        crate::vm::return_free_memory();
    }
}

impl Runtime {
    /// Makes the native libraries and the built-in files known to `require`, in the `package` table on top.
    pub fn install_searchers(&self, stack: Stack) {
        stack.push_field(-1, c"preload");
        for library in &self.libraries {
            stack.set_field(library.name, entry(open_library));
        }
        stack.push_field(-2, c"searchers");
        stack.push(entry(crate::files::search_builtin));
        stack.pop_into_item(-2, 5);
        stack.pop(2);
    }
}

fn open_library(stack: Stack) -> i32 {
    let name = stack.check_bytes(1);
    let Some(library) = stack.host().runtime.libraries.iter().find(|library| library.name.to_bytes() == name) else {
        stack.bad_argument(1, c"not a native library")
    };
    library.push_table(stack);
    1
}
