//! The threads that give services their turns.

use std::cell::Cell;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{
    AtomicBool, AtomicU32,
    Ordering::{Acquire, Relaxed, Release},
};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam::utils::CachePadded;

use super::mailbox::Popped;
use super::stopwatch::Stopwatch;
use crate::{Handle, Instance, Message, Node, Origin, Service, Stamp, native, socket};

/// How long one service, or one chain of hand-offs, keeps a worker while others wait.
const SLICE: Duration = Duration::from_micros(250);
/// What C code gets from a default pthread, and so what Lua's limit on nested C calls assumes.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    /// The address of this worker's node, and its hand-off slot there.
    static SLOT: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
    /// This worker's latest reading of the clock.
    static NOW: Cell<Stamp> = const { Cell::new(Stamp(0)) };
    static CURRENT: Cell<Handle> = const { Cell::new(Handle::NOBODY) };
}

/// The service that this thread is running.
pub fn current_service() -> Handle {
    CURRENT.get()
}

/// Sees that a service gets run. The caller must hold its turn, and passes it on.
#[inline]
pub fn schedule(node: &Node, service: Arc<Service>) {
    match SLOT.get() {
        Some((owner, slot)) if owner == address_of(node) => node.run_queue.hand_off(slot, service, NOW.get().0),
        _ => node.run_queue.push(service),
    }
}

fn address_of(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

/// A worker thread, as others see it.
pub struct Worker {
    status: Arc<CachePadded<Status>>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
struct Status {
    running: AtomicU32,
    /// Makes the worker stop waiting for services, to end if it is dismissed and otherwise to tidy.
    recalled: AtomicBool,
    dismissed: AtomicBool,
}

impl Worker {
    /// Starts a worker. A spare one has no slot.
    pub fn spawn(node: &Arc<Node>, slot: Option<usize>) -> io::Result<Worker> {
        let status = Arc::<CachePadded<Status>>::default();
        let name = slot.map_or("spare-worker".into(), |slot| format!("worker-{slot}"));
        let thread = thread::Builder::new().name(name).stack_size(STACK_BYTES).spawn({
            let (node, status) = (node.clone(), status.clone());
            move || work(&node, &status, slot)
        })?;
        Ok(Worker { status, thread })
    }

    pub fn running(&self) -> Handle {
        Handle(self.status.running.load(Relaxed))
    }

    /// Asks the thread to end when it next has nothing to do.
    pub fn dismiss(&self) {
        self.status.dismissed.store(true, Relaxed);
        self.recall();
    }

    /// Has the thread run the modules' [`crate::Module::tidy`] when it next has nothing to do.
    pub fn recall(&self) {
        // Pairs with the swap in `work`, which must see a dismissal that came before.
        self.status.recalled.store(true, Release);
        self.thread.thread().unpark();
    }

    pub fn is_dismissed(&self) -> bool {
        self.status.dismissed.load(Relaxed)
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn join(self) {
        self.thread.join().expect("a worker never panics");
    }
}

fn work(node: &Node, status: &Status, slot: Option<usize>) {
    SLOT.set(slot.map(|slot| (address_of(node), slot)));
    loop {
        serve_until_recalled(node, status, slot);
        status.recalled.swap(false, Acquire);
        if status.dismissed.load(Relaxed) {
            return;
        }
        node.modules().iter().for_each(|module| module.tidy());
    }
}

fn serve_until_recalled(node: &Node, status: &Status, slot: Option<usize>) {
    let queue = &node.run_queue;
    let (mut next_rescue, mut stopwatch) = (Stamp(0), Stopwatch::default());
    while let Some(first) = queue.wait(&status.recalled, || node.clock.now().0) {
        read_clock(node, &mut stopwatch);
        let mut slice_end = NOW.get() + SLICE;
        let mut next = Some(first);
        while let Some(service) = next {
            status.running.store(service.handle().0, Relaxed);
            CURRENT.set(service.handle());
            let unfinished = take_turn(node, &service, &mut stopwatch, slice_end).then_some(service);
            next = match (slot.and_then(|slot| queue.take_slot(slot)), unfinished) {
                (Some(handed), Some(unfinished)) => {
                    queue.push(unfinished);
                    Some(handed)
                }
                (handed, unfinished) => handed.or(unfinished),
            };
            let now = NOW.get();
            // With every worker busy there is no watcher, so the busy ones free jobs from their neighbours' slots.
            if now >= next_rescue {
                next_rescue = now + SLICE;
                if let Some(stranded) = queue.steal(now.0) {
                    queue.push(stranded);
                }
            }
            if now >= slice_end {
                slice_end = now + SLICE;
                next = next.map(|service| queue.rotate(service));
            }
        }
        status.running.store(Handle::NOBODY.0, Relaxed);
    }
}

/// Runs a service until its mailbox is empty or the slice is over. Tells whether the caller still holds the turn.
#[inline]
fn take_turn(node: &Node, service: &Arc<Service>, stopwatch: &mut Stopwatch, slice_end: Stamp) -> bool {
    let mut instance = service.instance.lock();
    loop {
        if node.is_stopping() {
            node.close_unless_logger(service);
        }
        match service.mailbox.pop() {
            Popped::Overloaded(length) => service.log(format!("May overload, message queue length = {length}")),
            Popped::Message(message) => {
                let instance = instance.as_deref_mut().expect("a service is scheduled only after its launch");
                timed(node, service, stopwatch, message.source, || dispatch(service, instance, message));
                if NOW.get() >= slice_end {
                    return true;
                }
            }
            Popped::Idle => return false,
            Popped::Closed => {
                let last = instance.take();
                drop(instance);
                // Timed, so that the monitor sees a destructor that never ends.
                timed(node, service, stopwatch, Handle::NOBODY, || drop(last));
                node.bury(service);
                return false;
            }
        }
    }
}

/// One reading of the clock ends this work and begins the next.
#[inline(always)]
fn timed(node: &Node, service: &Service, stopwatch: &mut Stopwatch, source: Handle, work: impl FnOnce()) {
    service.activity.begin(NOW.get(), source);
    work();
    read_clock(node, stopwatch);
    service.activity.finish(NOW.get());
}

#[inline(always)]
fn read_clock(node: &Node, stopwatch: &mut Stopwatch) {
    NOW.set(stopwatch.now(native::cycles, || node.clock.now()));
}

#[inline(always)]
fn dispatch(service: &Service, instance: &mut dyn Instance, message: Message) {
    if message.origin == Origin::Socket {
        service.unread_socket_bytes.fetch_sub(socket::weight(&message), Relaxed);
    }
    if service.recorder.is_on() || service.native.has_callback() {
        return dispatch_indirectly(service, instance, message);
    }
    instance.receive(message)
}

/// Apart, since a message that is borrowed must be built in memory, and copying it from there stalls the processor.
#[inline(never)]
fn dispatch_indirectly(service: &Service, instance: &mut dyn Instance, message: Message) {
    if service.recorder.is_on() {
        service.recorder.record(service, &message);
    }
    if service.native.has_callback() { native::dispatch(service, message) } else { instance.receive(message) }
}
