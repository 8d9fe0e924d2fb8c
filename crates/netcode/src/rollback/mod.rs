//! Two ways to show frames before they are certain. A [`Rollback`] predicts ahead of a server that sends states. Where
//! only inputs travel, a [`Match`] predicts ahead of a lockstep room.
//!
//! ```
//! use skyloom_netcode::rollback::{Confirmed, Options, Rollback};
//!
//! let mut position = Rollback::new(0, |x: i32, _frame, step: &i32| x + step, Options::default());
//! position.advance(1);
//! position.advance(1);
//! // The server says that the first step hit a wall.
//! assert_eq!(position.confirm(1, 0, 1), Confirmed::RolledBack { resimulated: 1 });
//! assert_eq!(*position.state(), 1);
//! ```

mod authoritative;
mod game;
mod prediction;
mod sync_test;

pub use authoritative::{Confirmed, Options, Rollback, Stats};
pub use game::Game;
pub use prediction::{Match, MatchStats};
pub use sync_test::{SyncError, sync_test};
