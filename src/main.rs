//! The `skyloom` command. Without a subcommand it runs a node; each subcommand has a folder, with `Options` and `run`.

mod accepting;
mod builtin;
mod check;
mod command_line;
mod config;
mod control;
mod deadline;
mod labels;
mod metrics;
mod new;
mod node;
mod patterns;
mod profile;
mod reload;
mod replay;
mod terminal;
mod testing;
mod top;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use command_line::{Command, CommandLine};

fn main() -> ExitCode {
    env_logger::init();
    let has_succeeded = match CommandLine::try_parse() {
        Ok(command_line) => run(&command_line).unwrap_or_else(|error| {
            _ = writeln!(io::stderr(), "skyloom: {error}");
            false
        }),
        // Help and the version come this way too. Every failure has status 1, where clap's own would be 2.
        Err(message) => message.print().is_ok() && !message.use_stderr(),
    };
    if has_succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Gives the verdict of a command that has one.
fn run(command_line: &CommandLine) -> Result<bool, String> {
    match &command_line.command {
        None => node::run(&command_line.node)?,
        Some(Command::New(options)) => new::run(options)?,
        Some(Command::Sdk(options)) => new::sdk::run(options)?,
        Some(Command::Check(options)) => return check::run(options),
        Some(Command::Test(options)) => return testing::run(options),
        Some(Command::Top(options)) => top::run(options)?,
        Some(Command::Profile(options)) => profile::run(options)?,
        Some(Command::Reload(options)) => reload::run(options)?,
        Some(Command::Replay(options)) => return replay::run(options),
    }
    Ok(true)
}
