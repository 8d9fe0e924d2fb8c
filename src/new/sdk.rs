//! `skyloom sdk`: the folders of a game that come from the binary, and are replaced after an upgrade.

use std::fs;
use std::path::{Path, PathBuf};

use super::file_set::{FileSet, exists, under};
use crate::builtin;
use crate::terminal::say;

/// No module's name leads here, since `require` turns each dot into a slash.
pub const LUA_FOLDER: &str = ".skyloom/lua";
pub const RUST_FOLDER: &str = ".skyloom/rust";
/// A folder without this file is somebody else's, and is not replaced.
const MARK: &str = "WRITTEN-BY-SKYLOOM";
const SETTINGS: &str = ".luarc.json";

#[derive(clap::Args)]
pub struct Options {
    /// The game's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Add the Rust SDK and the C header
    #[arg(long)]
    native: bool,
}

pub fn lua() -> FileSet {
    let mut files = marked();
    under("lualib/", builtin::FILES).for_each(|(path, text)| files.add(path, text));
    files.add_templates("types/");
    files.add(".gitignore", "*\n");
    files
}

pub fn rust() -> FileSet {
    let mut files = marked();
    files.add_templates("templates/sdk/rust/");
    files
}

fn marked() -> FileSet {
    let mut files = FileSet::default();
    let version = env!("CARGO_PKG_VERSION");
    files.add(
        MARK,
        format!("From Skyloom {version}. `skyloom sdk` replaces this whole folder, so edit nothing in it.\n"),
    );
    files
}

pub fn run(options: &Options) -> Result<(), String> {
    let game = &options.folder;
    if !game.is_dir() {
        return Err(format!("{} is not a folder; `skyloom new` starts a game", game.display()));
    }
    let mut folders = vec![(game.join(LUA_FOLDER), lua())];
    if options.native || exists(&game.join(RUST_FOLDER)) {
        folders.push((game.join(RUST_FOLDER), rust()));
    }
    if let Some((folder, _)) = folders.iter().find(|(folder, _)| exists(folder) && !exists(&folder.join(MARK))) {
        return Err(format!("{} was not written by Skyloom; move it away first", folder.display()));
    }
    for (folder, files) in &folders {
        if exists(folder) {
            fs::remove_dir_all(folder).map_err(|error| format!("cannot remove {}: {error}", folder.display()))?;
        }
        files.create(folder)?;
        say(format_args!("Wrote {}", folder.display()));
    }
    set_up_editor(game)
}

fn set_up_editor(game: &Path) -> Result<(), String> {
    let Some(settings) = [SETTINGS, ".luarc.jsonc"].map(|name| game.join(name)).into_iter().find(|path| exists(path))
    else {
        let mut files = FileSet::default();
        files.add_templates("templates/game/");
        files.only(SETTINGS).create(game)?;
        say(format_args!("Wrote {}", game.join(SETTINGS).display()));
        return Ok(());
    };
    if !fs::read_to_string(&settings).is_ok_and(|text| text.contains(LUA_FOLDER)) {
        let advice =
            format!(r#"Add "{LUA_FOLDER}" to its "workspace.library", and ".skyloom" to "workspace.ignoreDir""#);
        say(format_args!("Kept {}. {advice}.", settings.display()));
    }
    Ok(())
}
