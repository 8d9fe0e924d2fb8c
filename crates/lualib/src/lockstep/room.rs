//! What Lua tells a room, and asks of it. The room is the first argument.

use std::ffi::CStr;
use std::io::Write;
use std::time::Duration;

use skyloom_lua::{Object, Stack, Type};
use skyloom_netcode::lockstep::{Bye, ByeCode, Hello, MAX_PLAYERS, Room, Seat, Slots, Status};

use super::events::Report;
use super::settings;
use crate::sources::now;

#[derive(Default)]
pub struct Held {
    /// None once it has been freed, after which every call does nothing.
    pub room: Option<Box<Room>>,
    pub report: Option<Report>,
    /// How long after its time the last frame was found due.
    lateness: Duration,
}

impl Object for Held {
    const NAME: &'static CStr = c"lockstep room";
}

fn with<R>(stack: Stack, act: impl FnOnce(&mut Room) -> R) -> Option<R> {
    stack.check_object::<Held>(1).with(|held| held.room.as_deref_mut().map(act))
}

fn tell(stack: Stack, act: impl FnOnce(&mut Room)) -> i32 {
    with(stack, act);
    0
}

pub fn push_list(stack: Stack, items: impl Iterator<Item = i64>) -> i32 {
    stack.push_table(items.size_hint().0, 0);
    for (item, position) in items.zip(1..) {
        stack.push(item);
        stack.pop_into_item(-2, position);
    }
    1
}

pub fn push_slots(stack: Stack, slots: Slots) -> i32 {
    push_list(stack, slots.iter().map(i64::from))
}

pub fn new(stack: Stack) -> i32 {
    let (code_hash, data) = (stack.check_integer(2) as u64, stack.check_bytes(3));
    let policy = settings::policy(stack);
    stack.push_object::<Held>();
    let (held, index) = (stack.check_object::<Held>(-1), stack.top());
    let opened = Room::new(settings::start(stack, code_hash, data), policy, now(stack))
        .map(|room| held.with(|held| held.room = Some(Box::new(room))));
    if let Err(problem) = opened {
        stack.raise_with(|out| _ = write!(out, "{problem}"));
    }
    stack.set_top(index);
    1
}

pub fn free(stack: Stack) -> i32 {
    stack.check_object::<Held>(1).with(|held| *held = Held::default());
    0
}

/// Takes the stream from its start, and gives the bye if the room refuses.
pub fn admit(stack: Stack) -> i32 {
    let (peer, seat, mut stream) = (stack.check_fits(2), Seat::from_number(stack.check_fits(3)), stack.check_bytes(4));
    let admitted = with(stack, |room| {
        let hello = Hello::read(&mut stream)?.ok_or_else(|| Bye::new(ByeCode::Invalid, "the hello is cut short"))?;
        room.admit(peer, seat, &hello, now(stack)).map(|()| room.receive(peer, stream, now(stack)))
    });
    let admitted = admitted.unwrap_or_else(|| Err(Bye::new(ByeCode::Denied, "the match is over")));
    stack.push(admitted.err().map(super::encode))
}

pub fn receive(stack: Stack) -> i32 {
    let (peer, bytes) = (stack.check_fits(2), stack.check_bytes(3));
    tell(stack, |room| room.receive(peer, bytes, now(stack)))
}

pub fn lose(stack: Stack) -> i32 {
    let peer = stack.check_fits(2);
    tell(stack, |room| room.lose(peer))
}

pub fn kick(stack: Stack) -> i32 {
    let (slot, reason) = (stack.check_fits(2), stack.check_bytes(3));
    tell(stack, |room| room.kick(slot, &String::from_utf8_lossy(reason)))
}

pub fn begin(stack: Stack) -> i32 {
    tell(stack, Room::begin)
}

pub fn finish(stack: Stack) -> i32 {
    let (reason, end) =
        (stack.check_bytes(2), if stack.is_true(3) { Room::end_now as fn(&mut Room, &str) } else { Room::end });
    tell(stack, |room| end(room, &String::from_utf8_lossy(reason)))
}

pub fn deadline_ms(stack: Stack) -> i32 {
    stack.push(with(stack, |room| room.deadline().as_nanos().div_ceil(1_000_000) as u64))
}

/// If a frame is due, gives its lateness in microseconds.
pub fn tick(stack: Stack) -> i32 {
    let now = now(stack);
    stack.push(stack.check_object::<Held>(1).with(|held| {
        let room = held.room.as_mut()?;
        held.lateness = room.tick(now).then(|| now - room.deadline())?;
        Some(held.lateness.as_micros() as u64)
    }))
}

/// Takes the inputs of the absent slots, if they are not 0.
pub fn seal(stack: Stack) -> i32 {
    let mut stand_ins = [0; MAX_PLAYERS as usize + 1];
    if stack.type_of(2) == Type::Table {
        for slot in with(stack, |room| room.absent()).unwrap_or_default().iter() {
            stack.push_item(2, slot.into());
            stand_ins[usize::from(slot)] = stack.integer(-1).unwrap_or(0);
            stack.pop(1);
        }
    }
    tell(stack, |room| _ = room.seal(|slot| stand_ins[usize::from(slot)]))
}

/// Gives the last frame's number and inputs, and those who joined and who left, if any did.
pub fn frame(stack: Stack) -> i32 {
    let mut inputs = [0; MAX_PLAYERS as usize];
    let Some((number, players, changes)) = with(stack, |room| {
        let frame = room.frame();
        inputs[..frame.inputs.len()].copy_from_slice(&frame.inputs);
        (frame.number, frame.inputs.len(), [frame.joined, frame.left])
    }) else {
        return 0;
    };
    stack.push(i64::from(number));
    push_list(stack, inputs[..players].iter().copied());
    for slots in changes {
        _ = if slots.is_empty() { stack.push_nil() } else { push_slots(stack, slots) };
    }
    4
}

pub fn record_state(stack: Stack) -> i32 {
    let state = stack.check_bytes(2);
    if let Some(Err(problem)) = with(stack, |room| room.record_state(state.into())) {
        stack.raise_with(|out| _ = write!(out, "{problem}"));
    }
    0
}

/// Gives the phase, the last frame, and that frame's lateness in milliseconds.
pub fn status(stack: Stack) -> i32 {
    stack.push(stack.check_object::<Held>(1).with(|held| {
        let room = held.room.as_ref()?;
        let phase = match room.status() {
            Status::Waiting(_) => "waiting",
            Status::Running => "running",
            Status::Paused(_) => "paused",
            _ => "over",
        };
        Some((phase, i64::from(room.frame().number), held.lateness.as_secs_f64() * 1000.0))
    }))
}

pub fn absent(stack: Stack) -> i32 {
    push_slots(stack, with(stack, |room| room.absent()).unwrap_or_default())
}

pub fn take_replay(stack: Stack) -> i32 {
    stack.push(with(stack, Room::take_replay).unwrap_or_default())
}
