//! Building the native code that nodes load.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use tempfile::NamedTempFile;

use super::{ROOT, output_of};

/// The folder of the examples' and the fixtures' libraries, each named `libNAME.so`. They are built on first use.
pub fn native_libraries() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("native");
        let run = |command: &mut Command| output_of(command.current_dir(ROOT));
        run(Command::new(env!("CARGO"))
            .args(["build", "-p", "leaderboard", "-p", "fickle", "--target-dir"])
            .arg(&target));
        let folder = target.join("debug");
        for source in ["examples/native/dice.c", "tests/fixtures/probe.c", "tests/fixtures/hybrid.c"] {
            // Renamed into place, since another test program may be using the last build.
            let built = NamedTempFile::new_in(&folder).unwrap();
            let flags = [
                "-shared",
                "-fPIC",
                "-Wall",
                "-Wextra",
                "-Werror",
                "-Icrates/module/include",
                "-I",
                env!("SKYLOOM_LUA_HEADERS"),
            ];
            run(Command::new("cc").args(flags).arg(source).arg("-o").arg(built.path()));
            built.persist(folder.join(format!("lib{}.so", Path::new(source).file_stem().unwrap().display()))).unwrap();
        }
        folder
    })
}
