//! What the test programs share.

#![allow(dead_code, unused_imports, reason = "each test program uses its own part")]

pub mod browser;
pub mod client;
pub mod entity_cluster;
mod folder;
mod listener;
pub mod metrics;
mod native;
pub mod pages;
pub mod ports;
mod process;
mod programs;
pub mod servers;
pub mod settings;
pub mod tab;
mod waiting;

pub use folder::Folder;
pub use native::native_libraries;
pub use process::{Ended, Process, output_of, send_signal};
pub use programs::{is_installed, is_skipped_without, say_skipped, skip};
pub use waiting::{PATIENCE, await_some, await_true, eventually};

pub const BINARY: &str = env!("CARGO_BIN_EXE_skyloom");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
