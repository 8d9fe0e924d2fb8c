//! What a config and Lua files ask for, and how sure it is that they do.

use skyloom_lua::{current_name, loader_path};

use super::report::Report;
use super::report::Severity::{self, Error, Warning};
use super::scan::{Target, Use};
use super::{Game, not_offered};
use crate::patterns;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    File,
    Module,
    LuaService,
    SnaxService,
    NativeService,
}

pub struct Need {
    pub sort: Sort,
    pub name: Vec<u8>,
    /// Where it is asked for.
    pub place: String,
    /// What a fault in it would be.
    pub severity: Severity,
    /// The folder of the service that asks, if that has one.
    pub folder: Option<Vec<u8>>,
}

impl Need {
    pub fn new((sort, name): (Sort, &[u8]), place: &str, severity: Severity) -> Need {
        Need { sort, name: name.into(), place: place.into(), severity, folder: None }
    }
}

/// Whether calls of a function with this name are of interest.
pub fn is_wanted(function: &[u8]) -> bool {
    matches!(function, b"newservice" | b"uniqueservice" | b"globalservice" | b"launch")
        || not_offered::has_function(function)
}

/// A module's present name, if `name` is its old one.
pub fn modern(name: &[u8]) -> &[u8] {
    current_name(name).map_or(name, str::as_bytes)
}

pub fn of_config(game: &Game, has_own_loader: bool, report: &mut Report) -> Vec<Need> {
    let (config, mut needs) = (&game.config, Vec::new());
    let mut need = |what: (Sort, &[u8]), key, severity| needs.push(Need::new(what, game.place_of(key), severity));
    need((Sort::File, &loader_path(&config.env)), "lualoader", Error);
    match config.env.get("preload") {
        // Some games' own loaders take a list.
        Some(list) if has_own_loader => {
            patterns::split(&list).for_each(|file| need((Sort::File, file), "preload", Error))
        }
        Some(file) => need((Sort::File, &file), "preload", Error),
        None => {}
    }
    for (key, sort) in [("snax_loader", Sort::File), ("snax_interface_g", Sort::Module)] {
        config.env.get(key).inspect(|name| need((sort, name), key, Warning));
    }
    let entities = config.env.get("entities").unwrap_or_default();
    for module in entities.split(|byte| b",; \t\r\n".contains(byte)).filter(|module| !module.is_empty()) {
        need((Sort::Module, module), "entities", Error);
    }
    let logger_key = if config.logger.starts_with(b"snlua ") { "logger" } else { "logservice" };
    for (key, words) in [(logger_key, &config.logger), ("bootstrap", &config.bootstrap)] {
        match launched(words) {
            Some(service) => need(service, key, Error),
            None => report.add(Error, game.place_of(key), "snlua needs the name of a service"),
        }
    }

    let has_stock_bootstrap = config.bootstrap == b"snlua bootstrap";
    let start = config.env.get("start").or(has_stock_bootstrap.then(|| "main".into())).unwrap_or_default();
    if let Some(name) = split_words(&start).next() {
        need((Sort::LuaService, name), "start", if has_stock_bootstrap { Error } else { Warning });
    }
    if has_stock_bootstrap {
        // It uses these, and a game may have its own.
        need((Sort::Module, b"skynet"), "lua_path", Error);
        for name in ["launcher", "cdummy", "datacenterd", "service_mgr"] {
            need((Sort::LuaService, name.as_bytes()), "luaservice", Error);
        }
    }
    needs
}

/// `severity` is that of a fault in the file that has the use.
pub fn of_use(found: &Use, place: &str, severity: Severity) -> Option<Need> {
    let unless = |is_doubtful| if is_doubtful { Warning } else { severity };
    let load = |what| Some(Need::new(what, place, unless(found.is_conditional || found.is_deferred)));
    match &found.target {
        Target::SearchChange => None,
        Target::Module(name) => load((Sort::Module, name)),
        Target::File(path) => load((Sort::File, path)),
        Target::Call { module, function, words } => {
            let words = words.join(&b' ');
            let name = split_words(&words).next()?;
            let service = match (modern(module), &function[..]) {
                (b"skynet" | b"skynet.manager", b"launch") => launched(&words)?,
                (b"skynet" | b"skynet.manager", b"newservice" | b"uniqueservice") => (Sort::LuaService, name),
                (b"skynet.snax", _) => (Sort::SnaxService, name),
                _ => return None,
            };
            Some(Need::new(service, place, unless(found.is_conditional)))
        }
    }
}

fn split_words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// What launch words such as `snlua gate` ask for.
fn launched(words: &[u8]) -> Option<(Sort, &[u8])> {
    let mut words = split_words(words);
    match words.next()? {
        b"snlua" => Some((Sort::LuaService, words.next()?)),
        module => Some((Sort::NativeService, module)),
    }
}
