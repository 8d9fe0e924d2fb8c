//! Reloads the files that the node has loaded when they are saved.
//!
//! Their folders are watched, since many editors save by renaming a new file over the old one.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use skyloom_kernel::{Handle, Node};
use skyloom_lua::{LuaModule, as_path};

use super::{DEFAULT_TIMEOUT_MS, Module, Reload};

/// Files that are saved with shorter pauses between them are reloaded together.
const QUIET: Duration = Duration::from_millis(200);
/// A file that is written without pause must not hold up the others for ever.
const MAX_DELAY: Duration = Duration::from_secs(5);

struct Watch {
    node: Arc<Node>,
    lua: Arc<LuaModule>,
    watcher: RecommendedWatcher,
    /// The paths that lead to each loaded file, by its path as services wrote it.
    files: HashMap<Vec<u8>, Vec<PathBuf>>,
    folders: HashSet<PathBuf>,
    /// Of `files`, those that may have changed.
    touched: HashSet<Vec<u8>>,
}

pub fn start(node: &Arc<Node>, lua: Arc<LuaModule>) -> Result<(), String> {
    let (sender, events) = mpsc::channel();
    let watcher = notify::recommended_watcher(sender).map_err(|error| format!("cannot watch files: {error}"))?;
    let (files, folders, touched) = Default::default();
    let watch = Watch { node: node.clone(), lua, watcher, files, folders, touched };
    let spawned = thread::Builder::new().name("watch".into()).spawn(move || watch.run(&events));
    spawned.map(drop).map_err(|error| format!("cannot start the thread that watches files: {error}"))
}

impl Watch {
    fn run(mut self, events: &Receiver<notify::Result<Event>>) {
        while !self.node.is_stopping() {
            self.follow_loaded_files();
            let (mut quiet_at, latest) = (Instant::now() + QUIET, Instant::now() + MAX_DELAY);
            while let Some(left) = quiet_at.min(latest).checked_duration_since(Instant::now()) {
                if events.recv_timeout(left).is_ok_and(|event| self.note(event)) {
                    quiet_at = Instant::now() + QUIET;
                }
            }
            self.reload_changes();
        }
    }

    fn follow_loaded_files(&mut self) {
        let loaded: HashSet<_> = self.lua.files().loaded().into_iter().collect();
        self.files.retain(|file, _| loaded.contains(file));
        for file in loaded {
            let paths = self.files.remove(&file).unwrap_or_else(|| {
                // It may have been saved before its folder was watched.
                self.touched.insert(file.clone());
                paths_to(as_path(&file))
            });
            for folder in paths.iter().filter_map(|path| path.parent()) {
                if !self.folders.contains(folder) && folder.is_dir() {
                    self.watch_folder(folder);
                }
            }
            self.files.insert(file, paths);
        }
    }

    fn watch_folder(&mut self, folder: &Path) {
        self.folders.insert(folder.into());
        if let Err(error) = self.watcher.watch(folder, RecursiveMode::NonRecursive) {
            self.node.log(Handle::NOBODY, format!("cannot watch {}: {error}", folder.display()));
        }
        self.touch(|path| path.parent() == Some(folder));
    }

    /// Tells whether the event is about a loaded file.
    fn note(&mut self, event: notify::Result<Event>) -> bool {
        match event {
            Ok(Event { kind: EventKind::Access(_), .. }) => false,
            Ok(event) if !event.need_rescan() => {
                // A folder that is replaced, as by a change of branch, has to be watched anew.
                event.paths.iter().for_each(|path| _ = self.folders.remove(path));
                self.touch(|path| event.paths.iter().any(|changed| changed == path))
            }
            // Events were lost.
            _ => self.touch(|_| true),
        }
    }

    fn touch(&mut self, is_meant: impl Fn(&Path) -> bool) -> bool {
        let meant = self.files.iter().filter(|(_, paths)| paths.iter().any(|path| is_meant(path)));
        meant.map(|(file, _)| self.touched.insert(file.clone())).count() > 0
    }

    fn reload_changes(&mut self) {
        let changed = self.touched.drain().filter(|file| self.lua.files().has_changed(file));
        let modules: Vec<_> = changed.map(|file| Module::new(as_path(&file))).collect();
        if !modules.is_empty()
            && let Err(problem) = super::perform(&self.node, Reload { modules, timeout_ms: DEFAULT_TIMEOUT_MS })
        {
            self.node.log(Handle::NOBODY, format!("reload failed: {problem}"));
        }
    }
}

/// A file's own entry in its folder, and what that leads to if it is a link.
fn paths_to(file: &Path) -> Vec<PathBuf> {
    let folder = Path::new(".").join(file).parent().and_then(|folder| folder.canonicalize().ok());
    let entry = folder.zip(file.file_name()).map(|(folder, name)| folder.join(name));
    entry.into_iter().chain(file.canonicalize().ok()).collect()
}
