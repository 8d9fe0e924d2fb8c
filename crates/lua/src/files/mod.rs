//! From a path to a function: which file is meant, its compiled code, and which VMs still need that code.

mod cache;
mod library;
mod loaded;
mod old_names;
mod resolver;
mod users;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::FxHashSet;
use skyloom_kernel::{Env, Service};

use crate::vm::{Code, Stack};
pub(crate) use cache::Cache;
pub use cache::Mode;
pub use library::SharedLibrary;
pub use loaded::Loaded;
pub use old_names::current_name;
pub(crate) use resolver::BUILTIN_ROOT;
pub use resolver::BuiltinFiles;
use resolver::{Resolver, Source};

/// The Lua files of a node, on disk and built in.
pub struct Files {
    resolver: Resolver,
    pub(crate) cache: Cache,
    /// The C modules that have been found fit for this Lua, so that each is read once and not by every service.
    fit_libraries: RwLock<FxHashSet<Vec<u8>>>,
}

/// What a search finds at a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    /// The built-in file of this name.
    Builtin(&'static str),
    /// The file that is there.
    Disk,
    /// Nothing, or a stock library that is passed over.
    Nowhere,
}

/// Why a file gave no function.
pub enum Problem {
    Unreadable,
    Invalid,
}

enum Chunk {
    Shared(Arc<Code>),
    /// The text of a file that is not to be cached, such as a saved game. Sharing it would keep its short strings for good.
    Private(Vec<u8>),
}

type Failure = (Problem, Vec<u8>);

impl Files {
    /// Takes the config key `lualoader` from `env`.
    pub fn new(builtin: BuiltinFiles, env: &Env) -> Files {
        Files { resolver: Resolver::new(builtin, env), cache: Cache::default(), fit_libraries: RwLock::default() }
    }

    /// Applies the config key `prefer_disk`. The error names a bad entry.
    pub fn prefer_disk(&mut self, list: &[u8]) -> Result<(), String> {
        self.resolver.prefer_disk(list)
    }

    /// What a service would find at `path`.
    pub fn locate(&self, path: &[u8]) -> Location {
        self.locate_for(None, path)
    }

    /// The path of the built-in file that `require` falls back on for `name`.
    pub fn builtin_module(&self, name: &[u8]) -> Option<Vec<u8>> {
        let file: Vec<_> = name.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect();
        let path = |folder: &str| [BUILTIN_ROOT.as_bytes(), folder.as_bytes(), &file, b".lua"].concat();
        ["lualib/", old_names::FOLDER].into_iter().map(path).find(|path| self.locate(path) != Location::Nowhere)
    }

    /// The Skynet trees that paths have led into so far. Each is empty, for the working directory, or ends in a slash.
    pub fn trees(&self) -> Vec<Vec<u8>> {
        self.resolver.trees()
    }

    /// The files on disk that services have loaded through the cache, each as its path was written.
    pub fn loaded(&self) -> Vec<Vec<u8>> {
        self.cache.paths()
    }

    /// Whether a loaded file can be read, and differs from the code that the node has of it.
    pub fn has_changed(&self, path: &[u8]) -> bool {
        self.cache.has_changed(path)
    }

    pub(crate) fn exists(&self, service: &Service, path: &[u8]) -> bool {
        self.locate_for(Some(service), path) != Location::Nowhere
    }

    fn locate_for(&self, service: Option<&Service>, path: &[u8]) -> Location {
        match self.resolver.resolve(service, path) {
            Source::Builtin(file) => Location::Builtin(file.name),
            Source::Disk if self.cache.find(path).is_some() || is_file(path) => Location::Disk,
            Source::Disk | Source::Hidden => Location::Nowhere,
        }
    }

    /// Why a C module must not be loaded. One that cannot be read is left to `dlopen`, which has a better reason.
    fn refusal(&self, service: &Service, path: &[u8]) -> Option<String> {
        if self.fit_libraries.read().contains(path) || !is_file(path) {
            return None;
        }
        if matches!(self.resolver.resolve(Some(service), path), Source::Hidden) {
            return Some(format!("{} is one of Skynet's own libraries, which are built in", as_path(path).display()));
        }
        let refusal = SharedLibrary::read(as_path(path)).ok()?.mismatch;
        if refusal.is_none() {
            self.fit_libraries.write().insert(path.to_vec());
        }
        refusal
    }

    pub(crate) fn clear_cache(&self) {
        self.cache.clear();
    }

    fn chunk(&self, service: &Service, path: &[u8], mode: Mode, allowed: &[u8]) -> Result<Chunk, Failure> {
        let chunk = match self.resolver.resolve(Some(service), path) {
            Source::Builtin(file) => Chunk::Shared(file.code().map_err(|error| (Problem::Invalid, error))?),
            Source::Disk | Source::Hidden => self.cache.load(service, path, mode)?,
        };
        let is_bytecode = match &chunk {
            Chunk::Shared(code) => code.is_bytecode,
            Chunk::Private(text) => without_preamble(text).starts_with(b"\x1b"),
        };
        let (letter, sort) = if is_bytecode { (b'b', "binary") } else { (b't', "text") };
        let error = || format!("attempt to load a {sort} chunk (mode is '{}')", allowed.escape_ascii()).into_bytes();
        if allowed.contains(&letter) { Ok(chunk) } else { Err((Problem::Invalid, error())) }
    }
}

/// A path as Lua and the config hold it.
pub fn as_path(path: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(path))
}

fn is_file(path: &[u8]) -> bool {
    as_path(path).metadata().is_ok_and(|metadata| !metadata.is_dir())
}

/// A Lua file without its byte-order mark or its `#!` line. Line numbers stay as they were.
pub fn without_preamble(text: &[u8]) -> &[u8] {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    if !text.starts_with(b"#") {
        return text;
    }
    let rest = &text[text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len())..];
    if rest.starts_with(b"\n\x1b") { &rest[1..] } else { rest }
}

/// Pushes the function of a file, or the reason that there is none. `allowed` is the mode of Lua's `load`.
pub fn push_chunk(stack: Stack, path: &[u8], allowed: &[u8]) -> Result<(), Problem> {
    let host = stack.host();
    let (problem, text) = match host.runtime.files.chunk(&host.service, path, host.loaded.mode.get(), allowed) {
        Ok(Chunk::Shared(code)) => {
            stack.push_code(host.loaded.hold_code(stack, code));
            return Ok(());
        }
        Ok(Chunk::Private(text)) => {
            return stack.push_private_code(path, without_preamble(&text)).then_some(()).ok_or(Problem::Invalid);
        }
        Err(failure) => failure,
    };
    stack.push(text);
    Err(problem)
}

/// Pushes the reason why the C module at `path` must not be loaded, if there is one, and tells whether there is.
pub fn push_refusal(stack: Stack, path: &[u8]) -> bool {
    stack.push(stack.host().runtime.files.refusal(stack.service(), path).map(String::into_bytes));
    let is_refused = stack.is_true(-1);
    if !is_refused {
        stack.pop(1);
    }
    is_refused
}

/// The last of `package.searchers`.
pub fn search_builtin(stack: Stack) -> i32 {
    let name = stack.check_bytes(1);
    stack.push(stack.host().runtime.files.builtin_module(name));
    let Some(path) = stack.bytes(-1) else {
        return stack.push_with(|text| text.extend([b"no built-in module '", name, b"'"].concat()));
    };
    if push_chunk(stack, path, b"t").is_err() {
        stack.raise_top();
    }
    stack.insert(-2);
    2
}

/// The patterns that services get for a config key such as `lua_path`.
pub fn search_path(env: &Env, key: &str) -> Vec<u8> {
    let or = |default: &str| env.get(key).unwrap_or_else(|| default.into());
    match key {
        "lua_path" => or("./lualib/?.lua;./lualib/?/init.lua"),
        "lua_cpath" => or("./luaclib/?.so"),
        // A game's own loader searches this for the stock services too.
        "luaservice" => [or("./service/?.lua"), format!(";{BUILTIN_ROOT}service/?.lua").into_bytes()].concat(),
        _ => or(""),
    }
}

/// The script that starts each Lua service.
pub fn loader_path(env: &Env) -> Vec<u8> {
    let default =
        || if is_file(b"./lualib/loader.lua") { "./".into() } else { BUILTIN_ROOT.to_owned() } + "lualib/loader.lua";
    env.get("lualoader").unwrap_or_else(|| default().into_bytes())
}

/// Gives the table of globals on top what the loader script expects, and pushes that script.
pub fn push_loader(stack: Stack) {
    let env = &stack.service().node().env;
    stack.set_field(c"LUA_PATH", search_path(env, "lua_path"));
    stack.set_field(c"LUA_CPATH", search_path(env, "lua_cpath"));
    stack.set_field(c"LUA_SERVICE", search_path(env, "luaservice"));
    stack.set_field(c"LUA_PRELOAD", env.get("preload"));
    stack.push(loader_path(env));
    if push_chunk(stack, stack.check_bytes(-1), b"bt").is_err() {
        stack.raise_top();
    }
}
