//! The node that a file's tests run in: the game's, without what would reach outside it.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use skyloom_kernel::Env;
use skyloom_lua::search_path;

use super::conductor::Conductor;
use super::desk;
use super::events::Marker;
use super::{DEFAULT_FOLDER, Options};
use crate::config::{self, Assignment, Assignments, Config};

const DESK: &str = "skyloom_test_desk";

/// The keys that would start the game, write its files, open its ports or join its other nodes; and the log's format,
/// since errors are found by their text.
const IGNORED_KEYS: &str = "bootstrap control_socket daemon entity_address entity_cache entity_weight etcd logger \
    log_json_lines logservice metrics readiness";

/// Runs the one file of `options` to its end.
pub fn run(options: &Options, folder: &Path) -> Result<(), String> {
    let mut config = configure(&options.config, &options.paths[0], folder)?;
    config.settings.virtual_time = true;
    let (node, _) = crate::node::assemble(config.settings, config.env, config.files, config.strict_reply)?;
    let (desk, inbox) = desk::open();
    node.add_module(DESK, Arc::new(desk));
    if let Err(problem) = node.boot(DESK.as_bytes(), &config.bootstrap) {
        node.stop(Err(problem));
    }
    Conductor::new(&node, options, Marker::of(folder), inbox).run();
    Ok(())
}

pub fn configure(path: &Path, file: &Path, folder: &Path) -> Result<Config, String> {
    config::load_edited(path, |keys| {
        IGNORED_KEYS.split(' ').for_each(|key| _ = keys.remove(key.as_bytes()));
        set(keys, "start", b"skyloom_tester".into());
        set(keys, "entity_store", [b"sqlite:", folder.join("entities.db").as_os_str().as_bytes()].concat());

        // Last, so that a helper cannot take the place of the game's own code by accident.
        let own_folder = file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut helpers = vec![own_folder, Path::new(DEFAULT_FOLDER)];
        helpers.dedup();
        for key in ["luaservice", "lua_path"] {
            let given = keys.get(key.as_bytes()).map(|assignment| assignment.text.clone());
            let mut patterns = given.unwrap_or_else(|| search_path(&Env::default(), key));
            helpers
                .iter()
                .for_each(|folder| patterns.extend([b";", folder.as_os_str().as_bytes(), b"/?.lua"].concat()));
            set(keys, key, patterns);
        }
    })
}

fn set(keys: &mut Assignments, key: &str, text: Vec<u8>) {
    keys.insert(key.into(), Assignment { text, place: "skyloom test".into() });
}
