//! `skyloom test`. The command finds the files and prints the report. Each file runs in a child process, where
//! `service/skyloom_tester.lua` runs the tests and the conductor keeps the time.

mod child;
mod conductor;
mod desk;
mod events;
mod node;
mod report;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};
use walkdir::WalkDir;

use crate::config;
use report::Report;

const DEFAULT_FOLDER: &str = "test";
const SUFFIX: &str = "_test.lua";
const MAX_TIMEOUT_MS: u64 = 3_600_000;

#[derive(clap::Args)]
pub struct Options {
    /// Test files, or folders to search for *_test.lua, leaving out what is hidden
    #[arg(value_name = "PATH", default_value = DEFAULT_FOLDER)]
    paths: Vec<PathBuf>,
    /// The game's config
    #[arg(long, value_name = "FILE", default_value = config::DEFAULT_PATH)]
    config: PathBuf,
    /// Run only the tests whose names contain this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// The real time that each test may take
    #[arg(long, value_name = "MS", default_value_t = 10_000)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MAX_TIMEOUT_MS))]
    timeout_ms: u64,
    /// Show the log of the tests that pass, too
    #[arg(long)]
    verbose: bool,
    /// Makes this process the child that runs one file, with this temporary folder
    #[arg(long, hide = true)]
    child_folder: Option<PathBuf>,
    /// How many of the file's tests earlier children have dealt with
    #[arg(long, hide = true, default_value_t = 0)]
    child_after: i64,
}

/// Tells whether the tests passed.
pub fn run(options: &Options) -> Result<bool, String> {
    if let Some(folder) = &options.child_folder {
        return node::run(options, folder).map(|()| true);
    }
    let files = find_files(&options.paths)?;
    // A mistake in the config is told once, and not for each file.
    node::configure(&options.config, &files[0], Path::new("."))?;

    // The child and its folder must not outlive the command.
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, interrupted.clone())
            .map_err(|error| format!("cannot handle signals: {error}"))?;
    }
    let mut report = Report::new(options.verbose);
    for file in &files {
        let mut after = Some(0);
        while let Some(done) = after {
            after = child::run(options, file, done, &mut report, &interrupted)?;
        }
    }
    match &options.filter {
        Some(filter) if report.is_empty() => Err(format!("no test has '{filter}' in its name")),
        _ => Ok(report.summarise()),
    }
}

/// Gives at least one file.
fn find_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| !is_hidden(entry.depth(), entry.path())) {
            let entry = match entry {
                Ok(entry) => entry,
                // An editor's lock is a hidden link to nowhere, which fails before it is filtered.
                Err(error) if error.path().is_some_and(|found| is_hidden(error.depth(), found)) => continue,
                Err(error) => {
                    let cause = error.io_error().map_or(error.to_string(), ToString::to_string);
                    let place = error.path().unwrap_or(path).display();
                    return Err(format!("cannot look for tests in {place}: {cause}"));
                }
            };
            let is_wanted = entry.depth() == 0 || entry.file_name().as_encoded_bytes().ends_with(SUFFIX.as_bytes());
            if is_wanted && entry.file_type().is_file() {
                files.push(entry.into_path());
            }
        }
        if files.len() == before {
            return Err(format!("no tests: {} has no file named *{SUFFIX}", path.display()));
        }
    }
    Ok(files)
}

/// What the user has named, at depth 0, is never hidden.
fn is_hidden(depth: usize, path: &Path) -> bool {
    depth > 0 && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
