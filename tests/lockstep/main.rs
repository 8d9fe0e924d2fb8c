//! Lockstep rooms in a real node, with the Rust client over TCP, WebSocket and UDP.

mod bad_input;
mod desyncs;
mod failures;
#[path = "../../bench/room_bot/link.rs"]
mod link;
mod matches;
mod metrics;
mod player;
mod replay_command;
mod replay_fixture;
mod replays;
mod server;
#[path = "../support/mod.rs"]
mod support;
