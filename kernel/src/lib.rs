//! Skyloom's kernel: services with mailboxes, the threads that run them, timers, sockets and the C ABI.
//!
//! A [`Node`] owns everything. A [`Module`] launches services of one sort; the Lua host is such a module, and the
//! kernel knows nothing more about it.

#![deny(unsafe_code)]

mod blocking;
mod clock;
mod command;
mod delivery;
mod env;
mod gate;
mod id_map;
mod lifecycle;
mod logger;
mod message;
mod module;
mod monitor;
mod names;
#[allow(unsafe_code, reason = "the C edge")]
pub mod native;
mod node;
mod observe;
mod scheduler;
mod service;
pub mod socket;
mod sync;
mod timer;

pub use blocking::BlockingPool;
pub use clock::{Clock, Stamp};
pub use command::Stat;
pub use delivery::Destination;
pub use env::Env;
pub use gate::{Deframer, FrameTooLarge};
pub use logger::{Field, LogSettings, Record};
pub use message::{Message, Origin};
pub use module::{HeapSize, Instance, Interrupter, Module};
pub use node::{Node, Settings};
pub use observe::ledger::Statement;
pub use observe::sampler::{CallStack, Frame, Sampler, Whereabouts};
pub use observe::snapshot::{Load, ServiceSnapshot};
pub use service::{Ending, Service};
pub use skyloom_module::body::Body;
pub use skyloom_module::{Handle, Kind};
pub use timer::settling::Errand;
