//! The native halves of Skyloom's Lua modules, a folder each.
//!
//! The rule of [`skyloom_lua`] holds here too: nothing with a destructor is held across a Lua call that can raise.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "the modules are public only for the fuzz targets")]

mod aoi;
pub mod bson;
mod call_thread;
mod client;
pub mod cluster;
mod crypt;
pub mod dns;
mod files;
mod gateway;
pub mod http;
pub mod json;
mod lockstep;
mod lpeg;
mod mac;
pub mod mongo;
pub mod mysql;
pub mod netpack;
pub mod redis;
mod socket;
mod sources;
pub mod sproto;
mod sqlite;
mod stm;
mod tls;
mod udp;
pub mod websocket;

use std::sync::Arc;

use skyloom_kernel::Module;
use skyloom_lua::Library;

/// The native services that Lua modules launch for work on the disk, by name.
pub fn modules() -> [(&'static str, Arc<dyn Module>); 3] {
    [
        ("skyloom_files", Arc::new(files::FilesModule)),
        ("skyloom_replays", Arc::new(lockstep::ReplayWriterModule)),
        ("skyloom_sqlite", Arc::new(sqlite::SqliteModule)),
    ]
}

/// Every library of this crate.
pub fn libraries() -> Vec<&'static Library> {
    [
        aoi::LIBRARIES,
        bson::LIBRARIES,
        client::LIBRARIES,
        cluster::LIBRARIES,
        crypt::LIBRARIES,
        dns::LIBRARIES,
        gateway::LIBRARIES,
        http::LIBRARIES,
        json::LIBRARIES,
        lockstep::LIBRARIES,
        lpeg::LIBRARIES,
        mongo::LIBRARIES,
        mysql::LIBRARIES,
        netpack::LIBRARIES,
        redis::LIBRARIES,
        socket::LIBRARIES,
        sproto::LIBRARIES,
        stm::LIBRARIES,
        tls::LIBRARIES,
        udp::LIBRARIES,
        websocket::LIBRARIES,
    ]
    .concat()
}
