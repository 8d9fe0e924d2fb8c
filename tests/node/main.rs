//! The `skyloom` process, seen from outside.

mod actors;
mod check;
mod config;
mod console;
mod examples;
mod layouts;
mod libraries;
mod log;
mod process;
#[path = "../support/mod.rs"]
mod support;
mod websocket;

use support::Folder;

/// A start service that runs `body` and stops the node.
fn service(body: &str) -> String {
    format!("local skynet = require 'skynet.manager'\nskynet.start(function()\n{body}\nskynet.abort() end)")
}

/// A game whose start service runs `body` and stops the node.
fn game(config: &str, body: &str) -> Folder {
    Folder::new().with("config.lua", config).with("service/main.lua", service(body))
}
