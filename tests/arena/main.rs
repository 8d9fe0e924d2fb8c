//! `examples/arena`, played as its users play it.

mod lobby;
mod page;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use support::{Folder, Process, ROOT, is_skipped_without, output_of};

/// The node of `make arena`, with a port and a folder of its own.
struct Arena {
    node: Process,
    port: u16,
    folder: Folder,
}

/// Installs it as `make arena` does, but outside the source tree.
fn wasmoon() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("arena");
        fs::create_dir_all(&folder).unwrap();
        for name in ["package.json", "package-lock.json"] {
            fs::copy(format!("{ROOT}/examples/arena/{name}"), folder.join(name)).unwrap();
        }
        let arguments = ["ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"];
        output_of(Command::new("npm").args(arguments).current_dir(&folder));
        folder.join("node_modules/wasmoon")
    })
}

impl Arena {
    /// Without npm it says that the test is skipped, and gives nothing.
    fn start() -> Option<Arena> {
        if is_skipped_without(&["npm"]) {
            return None;
        }
        let folder = Folder::new();
        let changes = format!(
            "thread, web_address, replay_folder, wasmoon_folder = 2, '127.0.0.1:0', [[{}/replays]], [[{}]]",
            folder.path().display(),
            wasmoon().display()
        );
        let node = folder.start_example("examples/arena/config.lua", &changes);
        let port = node.await_output(r"Play at http://127\.0\.0\.1:(\d+)/").parse().unwrap();
        Some(Arena { node, port, folder })
    }

    /// Stops the node in good order, and gives its log.
    #[track_caller]
    fn stop(self) -> String {
        self.node.stop().output
    }
}
