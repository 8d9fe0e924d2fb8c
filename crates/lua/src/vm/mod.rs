//! The Lua edge. Every raw call into the VM is in this folder, behind [`Stack`] and a few owning types.

mod blob;
mod block;
mod buffer;
mod callbacks;
mod code;
mod fields;
mod frozen;
mod heap;
pub mod huge_pages;
mod layout;
mod lend;
mod object;
mod peek;
mod push;
mod sampling;
mod shape;
mod stack;
mod state;
mod sys;
mod thread;
mod traceback;

pub use blob::BlobKind;
pub use block::{Block, Reference};
pub use callbacks::{Function, Interruption, entry};
pub use code::{Code, Key, STANDARD};
pub use fields::{Fields, Name};
pub use frozen::{Frozen, Remains};
pub use heap::{Heap, resident_bytes, return_free_memory};
pub use layout::RawTable;
pub use object::Object;
pub use peek::{Glimpse, Peeked};
pub use push::Push;
pub use stack::{Anchor, Stack, Type};
pub use state::Vm;
pub use thread::{Resumed, continuation};
