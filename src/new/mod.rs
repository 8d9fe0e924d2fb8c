//! `skyloom new`: writes the game of `templates/game`, and over it `templates/native` if that is asked for.

mod files;
pub mod sdk;

use std::io::{self, Write};
use std::path::Path;

use skyloom_lua::BuiltinFiles;

use files::Files;

pub fn game(folder: &Path, native: bool, builtin: BuiltinFiles) -> Result<(), String> {
    let mut files = Files::default();
    files.add_templates("templates/game/");
    if native {
        files.add_templates("templates/native/");
    }
    files.add_folder(sdk::LUA_FOLDER, sdk::lua(builtin));
    if native {
        files.add_folder(sdk::RUST_FOLDER, sdk::rust());
    }
    files.create(folder)?;

    let build = if native { "  cargo build --release\n" } else { "" };
    say(&format!("Wrote a game in {}. In that folder:\n{build}  skyloom test\n  skyloom", folder.display()));
    Ok(())
}

/// The work is done whether or not anybody reads this.
fn say(text: &str) {
    _ = writeln!(io::stdout(), "{text}");
}
