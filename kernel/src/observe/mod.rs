//! Watching services from outside. None of it sends them a message, so a stuck service is no obstacle.

pub mod ledger;
pub mod recorder;
pub mod sampler;
pub mod snapshot;
