//! The Unix socket by which `skyloom top` and the other tools reach a running node.
//!
//! A client connects, sends one [`Request`] and reads one reply, each a line of JSON. A new request needs a variant,
//! and an arm in [`answer`].

mod caller;
mod client;
mod folder;
mod server;
mod socket_file;
mod wire;

use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skyloom_kernel::{Handle, Node};

use crate::top;
pub use caller::call;
pub use client::{Client, Target};
pub use server::{Server, Setting};
pub use socket_file::MAX_PATH_BYTES;
pub use wire::{Identity, printable};

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Gives an [`Identity`].
    Identify,
    /// Gives a [`crate::profile::Profile`], early if the client stops sending.
    Profile(crate::profile::Order),
    /// Gives the report, as text.
    Reload(crate::reload::Order),
    /// Gives a [`top::sample::Sample`].
    Sample,
    /// Gives a text about that service's coroutines.
    Inspect { address: u32 },
}

impl Request {
    /// How long a client waits for the reply.
    fn patience(&self) -> Duration {
        match self {
            Request::Identify => Duration::from_secs(5),
            Request::Profile(order) => order.duration + Duration::from_secs(30),
            Request::Reload(_) => crate::reload::PATIENCE,
            Request::Sample | Request::Inspect { .. } => Duration::from_secs(15),
        }
    }
}

/// Runs on the client's own thread, so it may block.
fn answer(node: &Arc<Node>, identity: &Identity, request: Request, client: &UnixStream) -> Vec<u8> {
    match request {
        Request::Identify => wire::reply(Ok(identity)),
        Request::Profile(order) => wire::reply(crate::profile::record(node, &order, || wire::has_hung_up(client))),
        Request::Reload(order) => wire::reply(crate::reload::perform(node, order)),
        Request::Sample => wire::reply(Ok(top::sample::take(node, identity))),
        Request::Inspect { address } => wire::reply(top::inspect::describe(node, Handle(address))),
    }
}
