//! Which service runs next, and on which thread.

mod mailbox;
mod run_queue;
mod stopwatch;
mod worker;

pub use mailbox::{Mailbox, Pushed};
pub use run_queue::RunQueue;
pub use worker::{Worker, current_service, schedule};
