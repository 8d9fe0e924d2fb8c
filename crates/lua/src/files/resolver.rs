//! Decides whether a path means a file on disk or a built-in one.
//!
//! Games' configs point into a Skynet checkout, which may be full, empty or missing. Under such a *tree*, a file with a
//! stock name means the built-in one, at the same place in the search order. Everything else is the game's own.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use skyloom_kernel::{Env, Service};

use super::{as_path, is_file};
use crate::vm::Code;

/// Paths that start with this always mean built-in files.
pub const BUILTIN_ROOT: &str = "skyloom:";

/// The C modules in a tree's `luaclib/` that are built in here. They may be for another version of Lua.
const STOCK_LIBRARIES: [&[u8]; 5] = [b"client.so", b"lpeg.so", b"ltls.so", b"md5.so", b"sproto.so"];

/// Each file's path, such as `lualib/skynet.lua` or `service/launcher.lua`, and its text.
pub type BuiltinFiles = &'static [(&'static str, &'static str)];

pub struct Builtin {
    name: &'static str,
    text: &'static str,
    prefers_disk: bool,
    code: OnceLock<Result<Arc<Code>, Vec<u8>>>,
}

impl Builtin {
    pub fn code(&self) -> Result<Arc<Code>, Vec<u8>> {
        let compile = || Code::compile(format!("{BUILTIN_ROOT}{}", self.name).as_bytes(), self.text.as_bytes());
        self.code.get_or_init(|| compile().map(Arc::new)).clone()
    }
}

pub enum Source<'a> {
    Builtin(&'a Builtin),
    Disk,
    /// Whatever is there must not be found.
    Hidden,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Root {
    FullTree,
    /// A tree whose stock files are not there, such as a submodule that was never fetched.
    BareTree,
    Other,
}

pub struct Resolver {
    builtin: FxHashMap<&'static [u8], Builtin>,
    /// The last parts of their paths, which rule out most other paths quickly.
    file_names: FxHashSet<&'static [u8]>,
    /// The folder that `lualoader` names as a tree.
    loader_root: Option<Vec<u8>>,
    roots: Mutex<HashMap<Vec<u8>, Root>>,
}

impl Resolver {
    pub fn new(files: BuiltinFiles, env: &Env) -> Result<Resolver, String> {
        let builtin = |&(name, text): &(&'static str, _)| {
            (name.as_bytes(), Builtin { name, text, prefers_disk: false, code: OnceLock::new() })
        };
        let mut builtin: FxHashMap<_, _> = files.iter().map(builtin).collect();
        let preferred = env.get("prefer_disk").unwrap_or_default();
        for entry in preferred.split(|byte| b";, \t\r\n".contains(byte)).filter(|entry| !entry.is_empty()) {
            let file = builtin.get_mut(&normalised(entry)[..]).ok_or_else(|| {
                let entry = entry.escape_ascii();
                format!(
                    "'{entry}' is not a built-in file; name each as in lualib/skynet/queue.lua or service/launcher.lua"
                )
            })?;
            file.prefers_disk = true;
        }
        let loader = env.get("lualoader").map(|path| normalised(&path));
        let loader_root = loader.and_then(|path| Some(path.strip_suffix(b"lualib/loader.lua")?.to_vec()));
        Ok(Resolver {
            file_names: builtin.keys().map(|path| file_name(path)).collect(),
            builtin,
            loader_root,
            roots: Mutex::default(),
        })
    }

    pub fn resolve(&self, service: &Service, path: &[u8]) -> Source<'_> {
        if let Some(name) = path.strip_prefix(BUILTIN_ROOT.as_bytes()) {
            return self.builtin.get(name).map_or(Source::Hidden, Source::Builtin);
        }
        match file_name(path) {
            // It needs Skynet's own executable, and Lua would try it for every `skynet.*` module.
            b"skynet.so" => return Source::Hidden,
            name if STOCK_LIBRARIES.contains(&name) => {
                let path = normalised(path);
                let root = path.strip_suffix(name).and_then(|folder| folder.strip_suffix(b"luaclib/"));
                let is_stock = root.is_some_and(|root| self.classify(service, root) == Root::FullTree);
                return if is_stock { Source::Hidden } else { Source::Disk };
            }
            name if !self.file_names.contains(name) => return Source::Disk,
            _ => {}
        }
        let path = normalised(path);
        let starts = (0..path.len()).filter(|&at| (at == 0 || path[at - 1] == b'/') && b"ls".contains(&path[at]));
        let stock = starts.into_iter().find_map(|at| Some((&path[..at], self.builtin.get(&path[at..])?)));
        let Some((root, file)) = stock else { return Source::Disk };
        match self.classify(service, root) {
            Root::Other => Source::Disk,
            Root::FullTree if !file.prefers_disk => Source::Builtin(file),
            _ if is_file(&path) => Source::Disk,
            _ => Source::Builtin(file),
        }
    }

    /// `root` is empty or ends in a slash.
    fn classify(&self, service: &Service, root: &[u8]) -> Root {
        *self.roots.lock().entry(root.to_vec()).or_insert_with(|| {
            let folder = as_path(if root.is_empty() { b"./" } else { root });
            let is_empty = || folder.read_dir().map_or(true, |mut entries| entries.next().is_none());
            let sort = match ["lualib/loader.lua", "lualib/skynet.lua"].iter().all(|file| folder.join(file).is_file()) {
                true => Root::FullTree,
                false if self.loader_root.as_deref() == Some(root) || is_empty() => Root::BareTree,
                false => return Root::Other,
            };
            service.log(format!(
                "{} is a Skynet tree: Skyloom's own files take the place of its stock ones",
                folder.display()
            ));
            sort
        })
    }
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

/// The path without doubled slashes or `.` parts, both of which configs are full of.
fn normalised(path: &[u8]) -> Vec<u8> {
    let parts = path.split(|&byte| byte == b'/').filter(|part| !matches!(part, [] | [b'.']));
    let leading: &[&[u8]] = if path.starts_with(b"/") { &[b""] } else { &[] };
    leading.iter().copied().chain(parts).collect::<Vec<_>>().join(&b'/')
}
