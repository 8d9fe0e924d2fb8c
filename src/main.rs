//! The `skyloom` command: reads a config, and runs a node until it is stopped, or checks the game or its replays.

mod check;
mod command_line;
mod config;
mod control;
mod daemon;
mod metrics;
mod new;
mod profile;
mod reload;
mod replay;
mod signals;
mod testing;
mod top;

use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use skyloom_kernel::{Env, Node, Settings, native};
use skyloom_lua::{BuiltinFiles, Files, LuaModule};
use skyloom_lualib::files::FilesModule;
use skyloom_lualib::lockstep::ReplayWriterModule;
use skyloom_lualib::sqlite::SqliteModule;

use command_line::{Command, CommandLine};
use config::Config;
use daemon::Daemon;

const BUILTIN_FILES: BuiltinFiles = include!(concat!(env!("OUT_DIR"), "/builtin_files.rs"));

fn main() -> ExitCode {
    env_logger::init();
    let command_line = match CommandLine::try_parse() {
        Ok(command_line) => command_line,
        // Help and the version come this way too. Every failure has status 1, where clap's own would be 2.
        Err(message) => return status(message.print().is_ok() && !message.use_stderr()),
    };
    let outcome = match &command_line.command {
        None => config::load(command_line.config(), BUILTIN_FILES)
            .and_then(|config| run(Config { watch: command_line.watch, ..config }))
            .map(|()| true),
        Some(Command::Check { config, strict }) => check::run(config, BUILTIN_FILES, *strict),
        Some(Command::New { folder, native }) => new::game(folder, *native, BUILTIN_FILES).map(|()| true),
        Some(Command::Sdk { folder, native }) => new::sdk::refresh(folder, *native, BUILTIN_FILES).map(|()| true),
        Some(Command::Test(options)) => testing::run(options, BUILTIN_FILES),
        Some(Command::Profile(options)) => profile::run(options).map(|()| true),
        Some(Command::Reload(arguments)) => reload::run(arguments).map(|()| true),
        Some(Command::Replay { command }) => replay::run(command, BUILTIN_FILES),
        Some(Command::Top { target }) => top::run(target),
    };
    status(outcome.inspect_err(|error| eprintln!("skyloom: {error}")).unwrap_or(false))
}

fn status(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(mut config: Config) -> Result<(), String> {
    // Before any thread exists, since only this one survives the fork.
    let Some(pid_file) = config.pid_file.take() else {
        let (node, _control) = start(config)?;
        return node.wait();
    };
    let mut daemon = Daemon::detach(pid_file)?;
    let outcome = start(config).and_then(|(node, _control)| {
        daemon.report_boot(&node);
        node.wait()
    });
    daemon.finish(&outcome);
    outcome
}

/// The control socket stays for as long as the second result is kept.
fn start(config: Config) -> Result<(Arc<Node>, control::Server), String> {
    let mut control = control::Server::bind(config.control_socket)?;
    let (node, lua) = assemble(config.settings, config.env, config.files, config.strict_reply)?;
    metrics::prepare(&node);
    let booted = signals::handle(&node).and_then(|()| node.boot(&config.logger, &config.bootstrap));
    let booted = booted.and_then(|()| if config.watch { reload::watch::start(&node, lua) } else { Ok(()) });
    if booted.is_err() {
        node.stop(booted);
    }
    control.serve(&node);
    metrics::serve(&node);
    Ok((node, control))
}

/// A node with its modules and no services.
fn assemble(
    settings: Settings,
    env: Env,
    files: Files,
    strict_reply: bool,
) -> Result<(Arc<Node>, Arc<LuaModule>), String> {
    let node = Node::start(settings, env).map_err(|error| format!("cannot start the node's threads: {error}"))?;
    native::serve(&node);
    raise_descriptor_limit();
    let lua = Arc::new(LuaModule::new(files, &skyloom_lualib::libraries(), strict_reply));
    node.add_module("snlua", lua.clone());
    node.add_module("skyloom_sqlite", Arc::new(SqliteModule));
    node.add_module("skyloom_files", Arc::new(FilesModule));
    node.add_module("skyloom_replays", Arc::new(ReplayWriterModule));
    Ok((node, lua))
}

/// The usual soft limit of 1,024 would be the number of players.
fn raise_descriptor_limit() {
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        log::warn!("cannot raise the limit on open files: {error}");
    }
}
