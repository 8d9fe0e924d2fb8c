//! The time and random bytes, for libraries whose cores take those from outside.

use std::time::Duration;

use skyloom_kernel::Stamp;
use skyloom_lua::Stack;

pub fn now(stack: Stack) -> Duration {
    stack.service().node().clock.time().since(Stamp(0))
}

/// From the system, and so fit for secrets.
pub fn random<const SIZE: usize>(stack: Stack) -> [u8; SIZE] {
    let mut bytes = [0; SIZE];
    getrandom::fill(&mut bytes).unwrap_or_else(|error| stack.raise(format_args!("no random bytes: {error}")));
    bytes
}
