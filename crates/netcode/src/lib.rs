//! Deterministic maths, lockstep and rollback. Nothing here reads a clock, a socket or a file: the caller brings those.

#![forbid(unsafe_code)]

mod bytes;
pub mod fixed;
#[doc(hidden)]
pub mod fuzzing;
pub mod lockstep;
pub mod replay;
mod replay_blocks;
pub mod rng;
pub mod rollback;
pub mod state;
pub mod udp;
