//! The `skyloom` command: reads a config, and runs a node until it is stopped.

mod config;
mod daemon;
mod signals;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use skyloom_kernel::{Node, native};
use skyloom_lua::{BuiltinFiles, LuaModule};

use config::Config;
use daemon::Daemon;

const BUILTIN_FILES: BuiltinFiles = include!(concat!(env!("OUT_DIR"), "/builtin_files.rs"));

const USAGE: &str = "usage: skyloom [CONFIG]

Starts a node from CONFIG, by default ./config.lua. SIGTERM and SIGINT stop it, and SIGHUP reopens its log.

  -h, --help      show this
  -V, --version   show the version";

fn main() -> ExitCode {
    env_logger::init();
    let argument = std::env::args_os().nth(1).unwrap_or_else(|| OsString::from("config.lua"));
    let outcome = match argument.to_str() {
        Some("-h" | "--help") => show(USAGE),
        Some("-V" | "--version") => show(concat!("skyloom ", env!("CARGO_PKG_VERSION"))),
        Some(option) if option.starts_with('-') => Err(format!("unknown option {option}\n{USAGE}")),
        _ => config::load(Path::new(&argument), BUILTIN_FILES).and_then(run),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("skyloom: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn show(text: &str) -> Result<(), String> {
    writeln!(std::io::stdout(), "{text}").map_err(|error| error.to_string())
}

fn run(mut config: Config) -> Result<(), String> {
    // Before any thread exists, since only this one survives the fork.
    let Some(pid_file) = config.pid_file.take() else { return start(config)?.wait() };
    let mut daemon = Daemon::detach(pid_file)?;
    let outcome = start(config).and_then(|node| {
        daemon.report_boot(&node);
        node.wait()
    });
    daemon.finish(&outcome);
    outcome
}

fn start(config: Config) -> Result<Arc<Node>, String> {
    let node = Node::start(config.settings, config.env)
        .map_err(|error| format!("cannot start the node's threads: {error}"))?;
    native::serve(&node);
    raise_descriptor_limit();
    node.add_module("snlua", Arc::new(LuaModule::new(config.files, &skyloom_lualib::libraries(), config.strict_reply)));
    let booted = signals::handle(&node).and_then(|()| node.boot(&config.logger, &config.bootstrap));
    if booted.is_err() {
        node.stop(booted);
    }
    Ok(node)
}

/// The usual soft limit of 1,024 would be the number of players.
fn raise_descriptor_limit() {
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        log::warn!("cannot raise the limit on open files: {error}");
    }
}
