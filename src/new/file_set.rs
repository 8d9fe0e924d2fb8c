//! A set of files that is written whole or not at all, and never over another.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use skyloom_lua::BuiltinFiles;

const TEMPLATES: BuiltinFiles = include!(concat!(env!("OUT_DIR"), "/template_files.rs"));
const MAX_CLASHES_NAMED: usize = 5;

/// Contents by relative path.
#[derive(Default)]
pub struct FileSet(BTreeMap<String, String>);

impl FileSet {
    pub fn add(&mut self, path: &str, text: impl Into<String>) {
        self.0.insert(path.to_owned(), text.into());
    }

    pub fn add_folder(&mut self, folder: &str, files: FileSet) {
        self.0.extend(files.0.into_iter().map(|(path, text)| (format!("{folder}/{path}"), text)));
    }

    /// Adds the embedded files under `prefix`. `NAME.tail` is appended to NAME. `NAME.in` becomes NAME: under its own
    /// name, Cargo, Git or an editor would act on it in Skyloom's repository.
    pub fn add_templates(&mut self, prefix: &str) {
        for (path, text) in under(prefix, TEMPLATES) {
            match path.strip_suffix(".tail") {
                Some(path) => self.0.entry(path.to_owned()).or_default().push_str(text),
                None => self.add(
                    path.strip_suffix(".in").unwrap_or(path),
                    text.replace("@VERSION@", env!("CARGO_PKG_VERSION")),
                ),
            }
        }
    }

    pub fn only(mut self, path: &str) -> FileSet {
        self.0.retain(|candidate, _| candidate == path);
        self
    }

    pub fn create(&self, folder: &Path) -> Result<(), String> {
        let clashes: Vec<_> = self.0.keys().map(String::as_str).filter(|path| exists(&folder.join(path))).collect();
        if !clashes.is_empty() {
            // The game's own files tell more than the hundreds under `.skyloom/`.
            let (ours, theirs): (Vec<_>, Vec<_>) = clashes.iter().partition(|path| path.starts_with(".skyloom/"));
            let named: Vec<&str> = theirs.into_iter().chain(ours).take(MAX_CLASHES_NAMED).collect();
            let more = if clashes.len() > named.len() { " and more" } else { "" };
            return Err(format!("{} already has {}{more}; nothing was written", folder.display(), named.join(", ")));
        }
        let mut made = Vec::new();
        for (path, text) in &self.0 {
            let path = folder.join(path);
            if let Err(error) = create_file(&path, text, &mut made) {
                made.iter().rev().for_each(|path| _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path)));
                return Err(format!("cannot write {}: {error}", path.display()));
            }
        }
        Ok(())
    }
}

/// The files whose paths start with `prefix`, without it.
pub fn under(prefix: &str, files: BuiltinFiles) -> impl Iterator<Item = (&'static str, &'static str)> {
    files.iter().filter_map(move |(path, text)| Some((path.strip_prefix(prefix)?, *text)))
}

/// A link that leads nowhere counts.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn create_file(path: &Path, text: &str, made: &mut Vec<PathBuf>) -> io::Result<()> {
    let folders: Vec<_> = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()).collect();
    for folder in folders.into_iter().rev().filter(|folder| !folder.is_dir()) {
        match fs::create_dir(folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Err(io::Error::other(format!("{} is not a folder", folder.display())));
            }
            outcome => outcome?,
        }
        made.push(folder.to_owned());
    }
    let mut file = File::create_new(path)?;
    made.push(path.to_owned());
    file.write_all(text.as_bytes())
}
