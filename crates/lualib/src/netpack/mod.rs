//! `skynet.netpack`: socket events in, and whole frames out, for all of a gate's connections.

pub mod fuzzing;

use std::collections::{HashMap, VecDeque};
use std::ffi::{CStr, c_void};

use skyloom_kernel::socket::EventKind;
use skyloom_kernel::{Body, Deframer};
use skyloom_lua::{Library, Object, Stack, entry};

const HEADER_SIZE: usize = 2;

pub static LIBRARIES: &[&Library] = &[&Library {
    name: c"skynet.netpack",
    functions: &[
        (c"filter", entry(filter)),
        (c"pop", entry(pop)),
        (c"clear", entry(clear)),
        (c"pack", entry(pack)),
        (c"tostring", entry(to_string)),
    ],
}];

#[derive(Default)]
struct Queue {
    /// Only for connections that are in the middle of a frame.
    unfinished: HashMap<i32, Deframer>,
    frames: VecDeque<(i32, Body)>,
}

impl Object for Queue {
    const NAME: &'static CStr = c"netpack queue";
}

impl Queue {
    /// Gives how many frames `bytes` completed.
    fn feed(&mut self, id: i32, bytes: &[u8]) -> usize {
        let before = self.frames.len();
        let mut deframer = self.unfinished.remove(&id).unwrap_or(Deframer::new(HEADER_SIZE));
        deframer
            .feed(bytes, |frame| self.frames.push_back((id, Body::copy(frame))))
            .expect("two bytes state no large size");
        if !deframer.is_empty() {
            self.unfinished.insert(id, deframer);
        }
        self.frames.len() - before
    }
}

fn filter(stack: Stack) -> i32 {
    const DATA: i32 = EventKind::Data as i32;
    const CONNECT: i32 = EventKind::Connect as i32;
    const CLOSE: i32 = EventKind::Close as i32;
    const ACCEPT: i32 = EventKind::Accept as i32;
    const ERROR: i32 = EventKind::Error as i32;
    const WARNING: i32 = EventKind::Warning as i32;

    let (head, text) = stack.check_socket_event(2);
    if !stack.is_true(1) {
        stack.push_object::<Queue>();
        stack.replace(1);
    }
    let (queue, id, number) = (stack.check_object::<Queue>(1), head.id, head.number);
    stack.push((head.buffer.cast::<c_void>(), if head.buffer.is_null() { 0 } else { number }));
    let completed = {
        let data = stack.take_buffer(stack.top() - 1);
        queue.with(|queue| if head.kind == DATA { queue.feed(id, &data) } else { 0 })
    };
    if matches!(head.kind, CLOSE | ERROR) {
        queue.with(|queue| queue.unfinished.remove(&id));
    }
    stack.push_copy(1);
    1 + match head.kind {
        // A lone frame is given directly, unless that would take it past others.
        DATA if completed == 1 && queue.with(|queue| queue.frames.len()) == 1 => stack.push("data") + pop(stack),
        DATA if completed > 0 => stack.push("more"),
        CONNECT => stack.push(("init", id, text, number)),
        CLOSE => stack.push(("close", id)),
        ACCEPT => stack.push(("open", number, text)),
        ERROR => stack.push(("error", id, text)),
        WARNING => stack.push(("warning", id, number)),
        _ => 0,
    }
}

fn pop(stack: Stack) -> i32 {
    let frame =
        stack.optional(1, Stack::check_object::<Queue>).and_then(|queue| queue.with(|queue| queue.frames.pop_front()));
    frame.map_or(0, |frame| stack.push(frame))
}

fn clear(stack: Stack) -> i32 {
    stack.optional(1, Stack::check_object::<Queue>).inspect(|queue| queue.with(|queue| *queue = Queue::default()));
    0
}

fn pack(stack: Stack) -> i32 {
    let bytes = stack.check_buffer(1);
    let Ok(length) = u16::try_from(bytes.len()) else { stack.bad_argument(1, c"a packet has at most 65535 bytes") };
    stack.push(Body::concat(&[&length.to_be_bytes(), bytes]))
}

fn to_string(stack: Stack) -> i32 {
    let body = if stack.is_true(1) { stack.take_buffer(1) } else { Body::EMPTY };
    stack.push_with(move |out| out.extend_from_slice(&body))
}
