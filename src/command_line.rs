use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand};

pub const DEFAULT_CONFIG: &str = "config.lua";

/// Starts a node from CONFIG. SIGTERM and SIGINT stop it, and SIGHUP reopens its log.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(override_usage = "skyloom [--watch] [CONFIG]\n       skyloom <COMMAND>")]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Reload each Lua file that the node has loaded when it is saved
    #[arg(long)]
    pub watch: bool,
    /// By default ./config.lua. What follows it is ignored
    // Start scripts add words there, even ones like options, to find the process by.
    #[arg(value_name = "CONFIG", trailing_var_arg = true)]
    words: Vec<std::ffi::OsString>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a small game that runs at once, with a test and editor settings
    ///
    /// It overwrites nothing: if one of its files is there already, it writes none.
    New {
        /// The game's folder, which is made if need be
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// With a service in Rust
        #[arg(long)]
        native: bool,
    },
    /// Give a game this version's annotations for its editor, and the Rust SDK if it has one
    ///
    /// It replaces its own folders under .skyloom/, and writes .luarc.json if there is none.
    Sdk {
        /// The game's folder
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
        /// Add the Rust SDK and the C header
        #[arg(long)]
        native: bool,
    },
    /// Tell what would stop a game, without starting it
    ///
    /// Run it in the folder that the game starts in. The status is 1 if it finds an error, and otherwise 0.
    Check {
        /// The game's config
        #[arg(default_value = DEFAULT_CONFIG)]
        config: PathBuf,
        /// Give status 1 for warnings too
        #[arg(long)]
        strict: bool,
    },
    /// Run a game's Lua tests, each file in a node of its own
    ///
    /// Run it in the folder that the game starts in. The status is 1 if a test fails, or if there is none.
    Test(crate::testing::Options),
    /// Sample the Lua stacks of a running node, and write a flame graph
    Profile(crate::profile::Options),
    /// Change the code of a running node, keeping its state and its calls in flight
    ///
    /// If the new code does not load in every service that uses it, nothing changes, and the status is 1.
    Reload(crate::reload::Arguments),
    /// Read, rerun and compare the replays of lockstep matches
    #[command(disable_help_subcommand = true)]
    Replay {
        #[command(subcommand)]
        command: crate::replay::Command,
    },
    /// Watch a running node's services, and see what their coroutines wait for
    ///
    /// If the output is not a terminal, it prints the table once.
    Top {
        #[command(flatten)]
        target: crate::control::Target,
    },
}

impl CommandLine {
    /// The config of the node to start, when there is no command.
    pub fn config(&self) -> &Path {
        self.words.first().map_or(Path::new(DEFAULT_CONFIG), Path::new)
    }
}
