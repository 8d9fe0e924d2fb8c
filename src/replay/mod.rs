//! `skyloom replay`: reads, reruns and compares replay files. No node is started.

mod diff;
mod file;
mod info;
mod rerun;
mod sources;
mod text;
mod verify;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::{config, terminal};

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Describe a recorded match, or one of its frames
    Info {
        file: PathBuf,
        /// Show this frame's inputs
        #[arg(long, value_name = "FRAME")]
        inputs: Option<u32>,
        /// Show the state after this frame. Unless that is a keyframe, it takes the game's code
        #[arg(long, value_name = "FRAME")]
        state: Option<u32>,
        #[command(flatten)]
        code: CodeOptions,
    },
    /// Rerun matches with the game's present code, and report the first frame that has changed
    ///
    /// The status is 0 if every file is verified, and otherwise 1.
    Verify {
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        code: CodeOptions,
    },
    /// Tell where two replays first part
    ///
    /// The status is 0 if they hold the same match, and otherwise 1.
    Diff { a: PathBuf, b: PathBuf },
}

#[derive(Args)]
pub struct CodeOptions {
    /// The config on whose lua_path the game is
    #[arg(long, value_name = "FILE", default_value = config::DEFAULT_PATH)]
    config: PathBuf,
    /// The game's Lua file, in place of a config
    #[arg(long, value_name = "FILE", conflicts_with = "config")]
    game: Option<PathBuf>,
    /// Stop a game that takes longer than this to begin, or for one frame
    #[arg(long, value_name = "MS", default_value_t = 10_000)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400_000))]
    max_step_ms: u64,
}

/// Prints the report, and tells whether the status is 0.
pub fn run(options: &Options) -> Result<bool, String> {
    let mut out = Output { stream: BufWriter::new(io::stdout()), written: Ok(()) };
    let outcome = match &options.command {
        Command::Info { file, inputs, state, code } => info::run(&mut out, file, *inputs, *state, code),
        Command::Verify { files, code } => verify::run(&mut out, files, code),
        Command::Diff { a, b } => diff::run(&mut out, a, b),
    };
    out.flush();
    terminal::confirm_printed(out.written).and(outcome)
}

/// Keeps a failure to print until the end, so that a closed pipe does not change the verdict.
struct Output {
    stream: BufWriter<io::Stdout>,
    written: io::Result<()>,
}

impl Output {
    fn line(&mut self, line: impl std::fmt::Display) {
        if self.written.is_ok() {
            self.written = writeln!(self.stream, "{line}");
        }
    }

    fn flush(&mut self) {
        if self.written.is_ok() {
            self.written = self.stream.flush();
        }
    }
}
