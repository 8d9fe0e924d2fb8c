//! What a room has for Lua. Bytes are pushed first, so that they are not held while Lua allocates.

use skyloom_lua::Stack;
use skyloom_netcode::lockstep::room::Event;
use skyloom_netcode::lockstep::{Arbiter, Desync, Slots};
use skyloom_netcode::state::{Difference, Value};

use super::room::{Held, push_slots};

/// A client chooses what its state holds, and a mebibyte of the wrong keys takes Lua seconds to decode.
const MAX_REPORTED_ENTRIES: usize = 1024;

/// The desync of the last such event, which Lua takes piece by piece.
pub struct Report {
    slots: Slots,
    arbiter: Option<&'static str>,
    /// The last is first.
    differences: Option<Vec<Difference>>,
}

impl Report {
    fn of(desync: &Desync) -> Report {
        let arbiter = match desync.arbiter {
            Arbiter::Simulation => Some("simulation"),
            Arbiter::Majority => Some("majority"),
            Arbiter::Nobody => None,
        };
        let differences = desync.differences().map(|found| found.into_iter().rev().collect());
        Report { slots: desync.seats.iter().map(|seat| seat.number()).collect(), arbiter, differences }
    }
}

/// Gives a text, the event's name, and a number.
pub fn next(stack: Stack) -> i32 {
    stack.push(stack.check_object::<Held>(1).with(|held| {
        Some(match held.room.as_mut()?.next_event()? {
            Event::Send(peer, bytes) => (bytes, "send", peer),
            Event::Close(peer) => (Vec::new(), "close", peer),
            Event::Joined(seat) => (Vec::new(), "joined", seat.number().into()),
            Event::Left(seat, reason) => (reason.into(), "left", seat.number().into()),
            Event::Desync(desync) => {
                held.report = Some(Report::of(&desync));
                (Vec::new(), "desync", desync.frame.into())
            }
            Event::Ended(reason) => (reason.into(), "ended", 0),
            other => unreachable!("a room has an unknown event: {other:?}"),
        })
    }))
}

/// Gives the slots, the arbiter, and whether the differences are known.
pub fn desync(stack: Stack) -> i32 {
    let summary = |report: &Report| (report.slots, report.arbiter, report.differences.is_some());
    let Some((slots, arbiter, is_explained)) =
        stack.check_object::<Held>(1).with(|held| held.report.as_ref().map(summary))
    else {
        return 0;
    };
    push_slots(stack, slots) + stack.push((arbiter, is_explained))
}

/// Gives the path, a line for the log, and the expected and the found value, both encoded.
pub fn next_difference(stack: Stack) -> i32 {
    let held = stack.check_object::<Held>(1);
    type Piece = fn(&Difference) -> Option<Vec<u8>>;
    let pieces: [Piece; 4] = [
        |difference| Some(difference.path.clone().into()),
        |difference| Some(difference.to_string().into()),
        |difference| encode_reported(&difference.left),
        |difference| encode_reported(&difference.right),
    ];
    for piece in pieces {
        stack.push(held.with(|held| piece(held.report.as_ref()?.differences.as_ref()?.last()?)));
    }
    held.with(|held| held.report.take_if(|report| report.differences.as_mut().and_then(Vec::pop).is_none()));
    pieces.len() as i32
}

/// A table that is too large becomes the text that the log has for it.
fn encode_reported(value: &Value) -> Option<Vec<u8>> {
    if count_entries(value) <= MAX_REPORTED_ENTRIES {
        return value.encode().ok();
    }
    Value::String(value.to_string().into()).encode().ok()
}

fn count_entries(value: &Value) -> usize {
    let Value::Table(table) = value else { return 0 };
    table.iter().map(|(_, item)| 1 + count_entries(item)).sum()
}
