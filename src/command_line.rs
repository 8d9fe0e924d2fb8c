//! The commands, in the order of `--help`: those for a game's files, then for a running node, then for its replays.

use clap::{Parser, Subcommand};

use crate::{check, new, node, profile, reload, replay, testing, top};

/// Starts a node from CONFIG. SIGTERM and SIGINT stop it, and SIGHUP reopens its log.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(override_usage = "skyloom [--watch] [CONFIG]\n       skyloom <COMMAND>")]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub node: node::Options,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a small game that runs at once, with a test and editor settings
    ///
    /// It overwrites nothing: if one of its files is there already, it writes none.
    New(new::Options),
    /// Give a game this version's annotations for its editor, and the Rust SDK if it has one
    ///
    /// It replaces its own folders under .skyloom/, and writes .luarc.json if there is none.
    Sdk(new::sdk::Options),
    /// Tell what would stop a game, without starting it
    ///
    /// Run it in the folder that the game starts in. The status is 1 if it finds an error, and otherwise 0.
    Check(check::Options),
    /// Run a game's Lua tests, each file in a node of its own
    ///
    /// Run it in the folder that the game starts in. The status is 1 if a test fails, or if there is none.
    Test(testing::Options),
    /// Watch a running node's services, and see what their coroutines wait for
    ///
    /// If the output is not a terminal, it prints the table once.
    Top(top::Options),
    /// Sample the Lua stacks of a running node, and write a flame graph
    Profile(profile::Options),
    /// Change the code of a running node, keeping its state and its calls in flight
    ///
    /// If the new code does not load in every service that uses it, nothing changes, and the status is 1.
    Reload(reload::Options),
    /// Read, rerun and compare the replays of lockstep matches
    #[command(disable_help_subcommand = true)]
    Replay(replay::Options),
}
