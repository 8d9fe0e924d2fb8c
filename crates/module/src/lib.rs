//! Write a Skyloom service in safe Rust: implement [`Service`], call [`export_service!`], and build a `cdylib`.
//!
//! ```no_run
//! use skyloom_module::{Context, Result, Service, Value, export_service, values};
//!
//! struct Counter(i64);
//!
//! impl Service for Counter {
//!     fn start(_: &mut Context<Self>, _parameter: &str) -> Result<Self> {
//!         Ok(Counter(0))
//!     }
//!
//!     fn handle(&mut self, _: &mut Context<Self>, arguments: Vec<Value>) -> Result<Vec<Value>> {
//!         self.0 += arguments.first().and_then(Value::as_integer).ok_or("expected an integer")?;
//!         Ok(values![self.0])
//!     }
//! }
//!
//! export_service!("counter", Counter);
//! ```
//!
//! From Lua: `skynet.call(skynet.launch "counter", "lua", 5)`.

mod context;
mod export;
mod handle;
mod kind;
mod port;
mod service;
mod value;

// What the node itself shares with this crate. Not part of the SDK.
#[doc(hidden)]
pub mod abi;
#[doc(hidden)]
pub mod body;
#[doc(hidden)]
pub mod pack;

pub use context::{Address, Context, Responder};
#[doc(hidden)]
pub use export::Exported;
pub use handle::Handle;
pub use kind::Kind;
pub use service::{Error, RawMessage, Result, Service};
pub use value::{Table, Value};
