//! `skyloom check`: what would stop a game, found by reading its files. None of its code runs.

mod keys;
mod native;
mod needs;
mod not_offered;
mod report;
mod scan;
mod search;
mod source;
mod trees;
mod walk;

use std::io::{self, Write};
use std::path::{Component, PathBuf};

use skyloom_lua::as_path;

use crate::config::{self, Config};
use crate::terminal;
use report::{Report, Severity};

#[derive(clap::Args)]
pub struct Options {
    /// The game's config
    #[arg(default_value = config::DEFAULT_PATH)]
    config: PathBuf,
    /// Give status 1 for warnings too
    #[arg(long)]
    strict: bool,
}

/// Prints the report, and tells whether the game passes.
pub fn run(options: &Options) -> Result<bool, String> {
    let mut report = Report::default();
    match config::read(&options.config) {
        Err(problem) => report.add(Severity::Error, "", problem),
        Ok((config, mistakes)) => {
            mistakes.iter().for_each(|mistake| report.add(Severity::Error, &mistake.place, &mistake.problem));
            let game = Game { config, config_name: options.config.display().to_string() };
            keys::check(&game, &mut report);
            walk::check(&game, &mut report);
            trees::describe(&game, &mut report);
        }
    }
    terminal::confirm_printed(write!(io::stdout(), "{report}"))?;
    Ok(report.count(Severity::Error) == 0 && !(options.strict && report.count(Severity::Warning) > 0))
}

struct Game {
    config: Config,
    config_name: String,
}

impl Game {
    /// Where the config sets `key`, or the config itself if it does not.
    fn place_of(&self, key: &str) -> &str {
        self.config.assignments.get(key.as_bytes()).map_or(&self.config_name, |assignment| &assignment.place)
    }
}

/// A path or a name as the report has it, without doubled slashes or `.` parts.
fn shown(path: &[u8]) -> String {
    let parts = as_path(path).components().filter(|part| *part != Component::CurDir);
    parts.collect::<PathBuf>().display().to_string()
}
