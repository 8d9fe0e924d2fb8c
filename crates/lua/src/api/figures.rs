//! How Lua code adds to the figures of the node's metrics.

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::vm::{Function, Object, Stack, entry};

/// One service's part of a figure.
#[derive(Default)]
struct Share {
    figure: Arc<AtomicI64>,
    /// What it has added to a gauge, which is taken back however the service ends.
    lent: Option<i64>,
}

impl Object for Share {
    const NAME: &'static CStr = c"share of a figure";
    const CALL: Option<Function> = Some(entry(add));
}

impl Drop for Share {
    fn drop(&mut self) {
        self.figure.fetch_sub(self.lent.unwrap_or(0), Relaxed);
    }
}

/// Takes a name, and whether it is a gauge's. Gives nothing if the node keeps no such figure.
pub fn share(stack: Stack) -> i32 {
    let Some(figure) = stack.service().node().figure(stack.check_str(1)) else { return 0 };
    let lent = stack.is_true(2).then_some(0);
    stack.push_object::<Share>();
    stack.check_object::<Share>(-1).with(|share| *share = Share { figure: figure.clone(), lent });
    1
}

fn add(stack: Stack) -> i32 {
    let amount = stack.check_integer(2);
    stack.check_object::<Share>(1).with(|share| {
        share.figure.fetch_add(amount, Relaxed);
        share.lent = share.lent.map(|lent| lent.wrapping_add(amount));
    });
    0
}
