//! Requests that reach a service while it is running: for a traceback or a sample, for signal 0, and to stop.

use std::mem;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, fence};
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use skyloom_kernel::{CallStack, HeapSize, Interrupter, Service, Stamp};

use crate::files::BUILTIN_ROOT;
use crate::vm::{Heap, Interruption, Stack};

/// The part of a Lua service that other threads may touch.
pub struct Remote {
    pub heap: Heap,
    /// What the interpreter polls. It is written under the lock, and is non-zero while a request is open.
    word: AtomicI32,
    requests: Mutex<Requests>,
}

#[derive(Default)]
struct Requests {
    /// The message that they are meant for.
    began: Stamp,
    trace: bool,
    /// Only the latest asker, so that they cannot pile up while native code runs.
    locate: Option<Sender<Vec<u8>>>,
    sample: Option<Arc<OnceLock<CallStack>>>,
    raise: bool,
    stop: bool,
    /// A stop has been asked for again while one was open.
    insist: bool,
}

impl Remote {
    pub fn new(service: &Arc<Service>) -> Remote {
        Remote { heap: Heap::new(service), word: AtomicI32::new(0), requests: Mutex::default() }
    }

    pub fn word(&self) -> &AtomicI32 {
        &self.word
    }

    /// Withdraws a stop that has done its work.
    pub fn clear(&self) {
        let mut requests = self.requests.lock();
        *requests = Requests::default();
        self.word.store(0, Relaxed);
    }

    fn request(&self, began: Stamp, add: impl FnOnce(&mut Requests)) {
        self.file(&mut self.requests.lock(), began, add);
    }

    fn file(&self, requests: &mut Requests, began: Stamp, add: impl FnOnce(&mut Requests)) {
        if began > requests.began {
            *requests = Requests { began, ..Requests::default() };
        }
        if began == requests.began {
            add(requests);
            self.word.store(1, Relaxed);
        }
    }
}

impl Interrupter for Remote {
    fn signal(&self, number: i32, began: Option<Stamp>) {
        match (number, began) {
            (0, Some(began)) => self.request(began, |requests| requests.raise = true),
            (1, _) => self.heap.log("Current Memory", self.heap.used()),
            _ => {}
        }
    }

    fn trace(&self, began: Stamp) {
        self.request(began, |requests| requests.trace = true);
    }

    fn locate(&self, began: Stamp, reply: Sender<Vec<u8>>) {
        self.request(began, |requests| requests.locate = Some(reply));
    }

    fn can_sample(&self) -> bool {
        true
    }

    fn sample(&self, service: &Service, answer: Arc<OnceLock<CallStack>>) -> Option<Stamp> {
        let mut requests = self.requests.lock();
        // The word comes first: a service that sees it waits for the lock, and so is still in that message.
        let word = self.word.swap(1, Relaxed);
        fence(SeqCst);
        let began = service.began();
        match began {
            Some(began) => self.file(&mut requests, began, |requests| requests.sample = Some(answer)),
            None => self.word.store(word, Relaxed),
        }
        began
    }

    fn stop(&self, began: Stamp) {
        self.request(began, |requests| requests.insist = mem::replace(&mut requests.stop, true));
    }

    fn heap_size(&self) -> Option<HeapSize> {
        Some(self.heap.size())
    }
}

/// Runs between two instructions of the thread that was found running.
pub fn answer(stack: Stack) -> Interruption {
    let host = stack.host();
    let mut requests = host.remote.requests.lock();
    if host.service.began() != Some(requests.began) {
        *requests = Requests::default();
    }
    // A stop stays open, so that it also unwinds whatever catches it. The scheduler withdraws it.
    let (trace, raise, stop) = (mem::take(&mut requests.trace), mem::take(&mut requests.raise), requests.stop);
    let insist = requests.insist;
    let (locate, sample) = (requests.locate.take(), requests.sample.take());
    host.remote.word.store(stop.into(), Relaxed);
    drop(requests);

    if let Some(answer) = sample {
        _ = answer.set(stack.call_stack(0, host.running_thread()));
    }
    if let Some(reply) = locate {
        _ = reply.send(where_it_is(stack, "is running at "));
    }
    if trace {
        host.service.log(where_it_is(stack, "is running at "));
    }
    if stop && (insist || !can_stop_wait(stack)) {
        if host.stopped.borrow().is_none() {
            host.service.log(where_it_is(stack, "was stopped in an endless loop at "));
            let mut reason = b"it was stopped in an endless loop at ".to_vec();
            stack.write_position(0, &mut reason);
            host.stopped.replace(Some(reason));
        }
        return Interruption::Abandon;
    }
    if raise { Interruption::Raise } else { Interruption::Continue }
}

/// A long message may be caught between two of the game's handlers, where the runtime would be left with its work half
/// done: an entity host would never commit again. The stop then waits for the game's code.
fn can_stop_wait(stack: Stack) -> bool {
    let host = stack.host();
    host.stopped.borrow().is_none() && host.service.ending().is_none() && stack.is_all_under(BUILTIN_ROOT)
}

/// Runs where Lua can be looked at but not stopped, so the other requests stay open. The stack begins at `level`.
pub fn give_sample(stack: Stack, level: i32) {
    let host = stack.host();
    let mut requests = host.remote.requests.lock();
    if host.service.began() != Some(requests.began) {
        *requests = Requests::default();
    }
    let sample = requests.sample.take();
    if matches!(*requests, Requests { trace: false, locate: None, raise: false, stop: false, .. }) {
        host.remote.word.store(0, Relaxed);
    }
    drop(requests);
    if let Some(answer) = sample {
        _ = answer.set(stack.call_stack(level, host.running_thread()));
    }
}

fn where_it_is(stack: Stack, verb: &str) -> Vec<u8> {
    let host = stack.host();
    let mut text = format!("{} {verb}", host.service).into_bytes();
    stack.write_position(0, &mut text);
    stack.write_traceback(0, &mut text);
    if let Some(task) = host.running_thread().filter(|&task| task != stack) {
        text.extend_from_slice(b"\nin a coroutine that was resumed from this");
        task.write_traceback(0, &mut text);
    }
    text
}
