//! The Unix socket by which `skyloom top` and the other tools reach a running node.
//!
//! A client connects, sends one [`Request`] and reads one reply, each a line of JSON. Each tool defines its own
//! requests, and `node/mod.rs` lists them.

mod caller;
mod client;
mod folder;
mod request;
mod server;
mod socket_file;
mod wire;

pub use caller::call;
pub use client::{Client, Target};
pub use request::{Identify, Request, Visit};
pub use server::{Route, Server, Setting};
pub use socket_file::MAX_PATH_BYTES;
