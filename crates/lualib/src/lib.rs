//! The native halves of Skyloom's Lua modules, a folder each.
//!
//! The rule of [`skyloom_lua`] holds here too: nothing with a destructor is held across a Lua call that can raise.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "the modules are public only for the fuzz targets")]

pub mod aoi;
pub mod bson;
pub mod client;
pub mod cluster;
pub mod crypt;
pub mod dns;
pub mod files;
pub mod http;
pub mod json;
pub mod lockstep;
pub mod lpeg;
pub mod mongo;
pub mod mysql;
pub mod netpack;
pub mod redis;
pub mod socket;
mod sources;
pub mod sproto;
pub mod sqlite;
pub mod stm;
pub mod tls;
pub mod udp;
pub mod websocket;

use skyloom_lua::Library;

/// Every library of this crate.
pub fn libraries() -> Vec<&'static Library> {
    [
        aoi::LIBRARIES,
        bson::LIBRARIES,
        client::LIBRARIES,
        cluster::LIBRARIES,
        crypt::LIBRARIES,
        dns::LIBRARIES,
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
