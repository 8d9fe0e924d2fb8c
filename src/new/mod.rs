//! `skyloom new`: writes the game of `templates/game`, and over it `templates/native` if that is asked for.

mod file_set;
pub mod sdk;

use std::path::PathBuf;

use crate::terminal::say;
use file_set::FileSet;

#[derive(clap::Args)]
pub struct Options {
    /// The game's folder, which is made if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// With a service in Rust
    #[arg(long)]
    native: bool,
}

pub fn run(options: &Options) -> Result<(), String> {
    let (folder, native) = (&options.folder, options.native);
    let mut files = FileSet::default();
    files.add_templates("templates/game/");
    if native {
        files.add_templates("templates/native/");
    }
    files.add_folder(sdk::LUA_FOLDER, sdk::lua());
    if native {
        files.add_folder(sdk::RUST_FOLDER, sdk::rust());
    }
    files.create(folder)?;

    let build = if native { "  cargo build --release\n" } else { "" };
    say(format_args!("Wrote a game in {}. In that folder:\n{build}  skyloom test\n  skyloom", folder.display()));
    Ok(())
}
