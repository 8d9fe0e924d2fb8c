//! `skyloom CONFIG`: puts a node together from the crates and the tools, and runs it until it is stopped.

mod daemon;
mod signals;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use skyloom_kernel::{Env, Node, Settings, native};
use skyloom_lua::{Files, LuaModule};

use crate::config::{self, Config};
use crate::control::{self, Route};
use crate::{metrics, profile, reload, top};
use daemon::Daemon;

/// What the tools may ask through the control socket.
const ROUTES: &[Route] = &[
    Route::of::<control::Identify>(),
    Route::of::<top::TakeSample>(),
    Route::of::<top::Inspect>(),
    Route::of::<profile::Record>(),
    Route::of::<reload::Reload>(),
];

#[derive(clap::Args)]
pub struct Options {
    /// Reload each Lua file that the node has loaded when it is saved
    #[arg(long)]
    watch: bool,
    /// By default ./config.lua. Other words after it are ignored
    // Start scripts add words there, even ones like options, to find the process by.
    #[arg(value_name = "CONFIG", trailing_var_arg = true)]
    words: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<(), String> {
    let mut config = config::load(options.words.first().map_or(Path::new(config::DEFAULT_PATH), Path::new))?;
    let watch = options.watch || options.words.iter().skip(1).any(|word| word == "--watch");
    // Before any thread exists, since only this one survives the fork.
    let mut daemon = config.pid_file.take().map(Daemon::detach).transpose()?;
    let outcome = start(config, watch).and_then(|(node, _control)| {
        if let Some(daemon) = &mut daemon {
            daemon.report_boot(&node);
        }
        node.wait()
    });
    if let Some(daemon) = daemon {
        daemon.finish(&outcome);
    }
    outcome
}

/// The control socket stays for as long as the second result is kept.
fn start(config: Config, watch: bool) -> Result<(Arc<Node>, control::Server), String> {
    let mut control = control::Server::bind(config.control_socket)?;
    let (node, lua) = assemble(config.settings, config.env, config.files, config.strict_reply)?;
    metrics::prepare(&node);
    let booted = signals::handle(&node).and_then(|()| node.boot(&config.logger, &config.bootstrap));
    let booted = booted.and_then(|()| if watch { reload::watch::start(&node, lua) } else { Ok(()) });
    if booted.is_err() {
        node.stop(booted);
    }
    control.serve(&node, ROUTES);
    metrics::serve(&node);
    Ok((node, control))
}

/// A node with its modules and no services.
pub fn assemble(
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
    skyloom_lualib::modules().into_iter().for_each(|(name, module)| node.add_module(name, module));
    Ok((node, lua))
}

/// The usual soft limit of 1,024 would be the number of players.
fn raise_descriptor_limit() {
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        log::warn!("cannot raise the limit on open files: {error}");
    }
}
