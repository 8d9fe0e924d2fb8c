//! The native halves of Skyloom's Lua modules, a folder each.
//!
//! The rule of [`skyloom_lua`] holds here too: nothing with a destructor is held across a Lua call that can raise.

#![forbid(unsafe_code)]

mod socket;

use skyloom_lua::Library;

/// Every library of this crate.
pub static LIBRARIES: &[&Library] = &[&socket::DRIVER];
