//! Where a game's modules are found: on a config's `lua_path`, or beside a file that was named.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skyloom_lua::{Files, Location, as_path, search_path};

use super::{CodeOptions, text};
use crate::{config, patterns};

#[derive(Clone)]
pub enum Sources {
    Configured { lua_path: Vec<u8>, files: Arc<Files> },
    Beside(PathBuf),
}

impl Sources {
    pub fn new(options: &CodeOptions) -> Result<Self, String> {
        if let Some(file) = &options.game {
            return Ok(Self::Beside(file.clone()));
        }
        let config = config::load(&options.config)
            .map_err(|problem| format!("{problem}\nThe game's code is found with --config or --game."))?;
        Ok(Self::Configured { lua_path: search_path(&config.env, "lua_path"), files: config.files.into() })
    }

    /// The text and the file name of the module `name`, for the game whose own module is `game`.
    pub fn read(&self, game: &str, name: &str) -> Result<(Vec<u8>, String), String> {
        let stem = name.replace('.', "/");
        let candidates: Vec<PathBuf> = match self {
            Self::Configured { lua_path, .. } => patterns::split(lua_path)
                .map(|pattern| as_path(&patterns::fill(pattern, stem.as_bytes())).into())
                .collect(),
            Self::Beside(file) if name == game => vec![file.clone()],
            Self::Beside(file) => files_of(&stem).map(|module| root(file, game).join(module)).into(),
        };
        let Some(path) = candidates.iter().find(|path| self.has(path)) else {
            let tried: Vec<_> = candidates.iter().map(|path| text::path(path)).collect();
            return Err(format!("there is no file {}", tried.join(" or ")));
        };
        let source = fs::read(path).map_err(|error| format!("{}: {error}", text::path(path)))?;
        Ok((source, text::path(path)))
    }

    fn has(&self, path: &Path) -> bool {
        // Reading a pipe might never end.
        path.is_file()
            && match self {
                Self::Configured { files, .. } => files.locate(path.as_os_str().as_bytes()) == Location::Disk,
                Self::Beside(_) => true,
            }
    }
}

fn files_of(stem: &str) -> [PathBuf; 2] {
    [format!("{stem}.lua").into(), format!("{stem}/init.lua").into()]
}

/// The folder from which `file` is the module `game`, or else its own.
fn root(file: &Path, game: &str) -> PathBuf {
    let whole = std::path::absolute(file).unwrap_or_else(|_| file.into());
    let module = files_of(&game.replace('.', "/")).into_iter().find(|module| whole.ends_with(module));
    let depth = module.map_or(1, |module| module.components().count());
    file.ancestors().nth(depth).or(whole.ancestors().nth(depth)).unwrap_or(Path::new("")).into()
}
