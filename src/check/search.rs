//! Looks for services and modules in the order that a node does, and reads each file once.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use skyloom_kernel::native::is_in_skynets_folder;
use skyloom_lua::{Location, LuaModule, search_path};

use super::native::Library;
use super::source::Source;
use super::{Game, as_path};
use crate::patterns::{self, fill, split_folder};

pub enum Found {
    Builtin,
    Lua {
        source: Rc<Source>,
        /// The folder that goes to the front of `package.path`, for a service that has one.
        folder: Option<Vec<u8>>,
    },
    Native {
        library: Rc<Library>,
        /// The function that it must define.
        entry: Vec<u8>,
    },
}

pub struct Search<'a> {
    game: &'a Game,
    native_modules: Vec<&'static [u8]>,
    /// Both by their real paths, since several patterns may lead to one file.
    pub sources: HashMap<PathBuf, Rc<Source>>,
    pub libraries: HashMap<PathBuf, Rc<Library>>,
}

impl<'a> Search<'a> {
    pub fn new(game: &'a Game) -> Search<'a> {
        let libraries = [LuaModule::own_libraries(), &skyloom_lualib::libraries()].concat();
        let standard = "_G coroutine debug io math os package string table utf8".split(' ').map(str::as_bytes);
        let native_modules = libraries.iter().map(|library| library.name.to_bytes()).chain(standard).collect();
        Search { game, native_modules, sources: HashMap::new(), libraries: HashMap::new() }
    }

    pub fn list(&self, key: &str) -> Vec<u8> {
        search_path(&self.game.config.env, key)
    }

    pub fn lua_file(&mut self, path: &[u8]) -> Option<Found> {
        match self.game.config.files.locate(path) {
            Location::Builtin(_) => Some(Found::Builtin),
            Location::Nowhere => None,
            Location::Disk => {
                // Reading a pipe might never end.
                let real_path = as_path(path).canonicalize().ok().filter(|path| path.is_file())?;
                let source = self.sources.entry(real_path).or_insert_with(|| Source::read(path).into());
                Some(Found::Lua { source: source.clone(), folder: None })
            }
        }
    }

    pub fn library(&mut self, path: &[u8]) -> Option<Rc<Library>> {
        if self.game.config.files.locate(path) != Location::Disk || is_stock_service(path) {
            return None;
        }
        let real_path = as_path(path).canonicalize().ok().filter(|path| path.is_file())?;
        Some(self.libraries.entry(real_path).or_insert_with(|| Library::read(path).into()).clone())
    }

    /// `key` is `luaservice` or `snax`. A file that does not compile is given only if no other is found.
    pub fn lua_service(&mut self, key: &str, name: &[u8]) -> Option<Found> {
        let mut broken = None;
        for pattern in patterns::split(&self.list(key)) {
            match self.lua_file(&fill(pattern, name)) {
                Some(Found::Lua { source, .. }) if source.failure.is_none() => {
                    return Some(Found::Lua { source, folder: service_folder(key, pattern, name) });
                }
                Some(Found::Builtin) => return Some(Found::Builtin),
                other => broken = broken.or(other),
            }
        }
        broken
    }

    pub fn native_service(&mut self, name: &[u8]) -> Option<Found> {
        let list = self.list("cpath");
        let mut paths = patterns::split(&list).filter(|pattern| pattern.contains(&b'?')).map(|it| fill(it, name));
        let library = paths.find(|path| as_path(path).is_file()).and_then(|path| self.library(&path));
        let entry = [name.rsplit(|&byte| byte == b'.').next().unwrap_or(name), b"_init"].concat();
        let builtin = matches!(name, b"gate" | b"logger").then_some(Found::Builtin);
        library.map(|library| Found::Native { library, entry }).or(builtin)
    }

    /// What `require` finds, in a service that has `folder` at the front of its path.
    pub fn module(&mut self, name: &[u8], folder: Option<&[u8]>) -> Option<Found> {
        if self.native_modules.contains(&name) {
            return Some(Found::Builtin);
        }
        let own = folder.map(|folder| [folder, b"?.lua;"].concat()).unwrap_or_default();
        let found = self.module_on(name, &[own, self.list("lua_path")].concat(), &self.list("lua_cpath"));
        found.or_else(|| self.game.config.files.builtin_module(name).map(|_| Found::Builtin))
    }

    /// Lua's own three searches.
    pub fn module_on(&mut self, name: &[u8], path: &[u8], cpath: &[u8]) -> Option<Found> {
        let file = replace_dots(name, b'/');
        if let Some(found) = patterns::split(path).find_map(|pattern| self.lua_file(&fill(pattern, &file))) {
            return Some(found);
        }
        let mut library = |file: &[u8]| patterns::split(cpath).find_map(|pattern| self.library(&fill(pattern, file)));
        let root = name.split(|&byte| byte == b'.').next().filter(|root| root.len() < name.len());
        let (library, is_all_in_one) =
            library(&file).map(|it| (it, false)).or_else(|| Some((library(root?)?, true)))?;
        // Lua tries what is before a hyphen, and then what is after it.
        let entries: Vec<_> = name
            .splitn(2, |&byte| byte == b'-')
            .map(|part| [b"luaopen_", &replace_dots(part, b'_')[..]].concat())
            .collect();
        let defined = entries.iter().find(|entry| library.defines(entry));
        let is_meant = defined.is_some() || !is_all_in_one || library.failure.is_some();
        is_meant.then(|| Found::Native { entry: defined.unwrap_or(&entries[0]).clone(), library })
    }
}

pub fn replace_dots(name: &[u8], with: u8) -> Vec<u8> {
    name.iter().map(|&byte| if byte == b'.' { with } else { byte }).collect()
}

/// Whether this is one of Skynet's native services, none of which a node needs.
pub fn is_stock_service(path: &[u8]) -> bool {
    matches!(split_folder(path).1, b"gate.so" | b"harbor.so" | b"logger.so" | b"snlua.so")
        && is_in_skynets_folder(as_path(path))
}

fn service_folder(key: &str, pattern: &[u8], name: &[u8]) -> Option<Vec<u8>> {
    if key == "snax" {
        return Some([pattern.split(|&byte| byte == b'?').next()?, name, b"/"].concat());
    }
    let (folder, file) = split_folder(pattern);
    (!folder.is_empty() && !file.contains(&b'?')).then(|| fill(folder, name))
}
