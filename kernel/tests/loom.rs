//! Model checks of the mailbox and the run queue, whose real sources are compiled here over loom's primitives.
//! A lost wake-up shows as a deadlock, which loom reports.

#![allow(dead_code, reason = "the models use a part of each file")]

#[path = "../src/scheduler/mailbox.rs"]
mod mailbox;
#[path = "../src/scheduler/run_queue.rs"]
mod run_queue;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use loom::thread;

use mailbox::{Mailbox, Popped, Pushed};
use run_queue::RunQueue;
use sync::AtomicBool;

mod sync {
    pub use loom::sync::atomic::AtomicBool;
    use loom::sync::{Condvar, Mutex, MutexGuard};
    use std::sync::Arc;

    pub struct SpinLock<T>(Mutex<T>);

    impl<T> SpinLock<T> {
        pub fn new(value: T) -> Self {
            SpinLock(Mutex::new(value))
        }

        pub fn lock(&self) -> MutexGuard<'_, T> {
            self.0.lock().unwrap()
        }
    }

    /// `std`'s parking, with its token. loom's own `unpark` would also wake a thread that waits for a lock.
    #[derive(Clone, Default)]
    pub struct Thread(Arc<(Mutex<bool>, Condvar)>);

    impl Thread {
        pub fn id(&self) -> usize {
            Arc::as_ptr(&self.0).addr()
        }

        pub fn unpark(&self) {
            *self.0.0.lock().unwrap() = true;
            self.0.1.notify_one();
        }
    }

    loom::thread_local!(static CURRENT: Thread = Thread::default());

    pub fn current() -> Thread {
        CURRENT.with(Thread::clone)
    }

    pub fn park() {
        let me = current();
        let mut token = me.0.0.lock().unwrap();
        while !std::mem::take(&mut *token) {
            token = me.0.1.wait(token).unwrap();
        }
    }

    pub fn park_timeout(_: std::time::Duration) {
        loom::thread::yield_now();
    }
}

fn model(preemptions: usize, scenario: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(scenario);
}

/// A mailbox, and what its service has seen. loom fails the model if two turns touch `seen` without ordering.
struct Service {
    mailbox: Mailbox<u32>,
    seen: loom::cell::Cell<(Vec<u32>, usize)>,
}

// SAFETY: this is what the models check, and loom's cell verifies every access.
unsafe impl Sync for Service {}

impl Service {
    fn new() -> Arc<Service> {
        Arc::new(Service { mailbox: Mailbox::new(), seen: loom::cell::Cell::new((Vec::new(), 0)) })
    }

    fn note(&self, messages: impl IntoIterator<Item = u32>, burials: usize) {
        let (mut seen, buried) = self.seen.take();
        seen.extend(messages);
        self.seen.set((seen, buried + burials));
    }

    fn take_turn(&self) {
        loop {
            match self.mailbox.pop() {
                Popped::Message(message) => self.note([message], 0),
                Popped::Overloaded(_) => {}
                Popped::Idle => return,
                Popped::Closed => return self.note(self.mailbox.drain(), 1),
            }
        }
    }

    /// Tells whether the message was accepted.
    fn send(&self, message: u32) -> bool {
        match self.mailbox.push(message) {
            Pushed::Queued => true,
            Pushed::GotTurn => {
                self.take_turn();
                true
            }
            Pushed::Refused(_) => false,
        }
    }

    fn sender(self: &Arc<Self>, messages: &'static [u32]) -> thread::JoinHandle<Vec<u32>> {
        let service = self.clone();
        thread::spawn(move || messages.iter().copied().filter(|&message| service.send(message)).collect())
    }
}

#[test]
fn every_message_is_handled_once_and_in_its_senders_order() {
    model(4, || {
        let service = Service::new();
        let senders = [service.sender(&[1, 2]), service.sender(&[11, 12])];
        service.take_turn();
        senders.into_iter().for_each(|sender| _ = sender.join().unwrap());
        let (first, second): (Vec<_>, Vec<_>) = service.seen.take().0.into_iter().partition(|&message| message < 10);
        assert_eq!((first, second), (vec![1, 2], vec![11, 12]));
        assert!(service.mailbox.is_idle());
    });
}

#[test]
fn a_closed_mailbox_is_buried_once_and_loses_nothing_that_it_accepted() {
    model(4, || {
        let service = Service::new();
        let sender = service.sender(&[1, 2, 3]);
        let killer = thread::spawn({
            let service = service.clone();
            move || service.mailbox.close().then(|| service.take_turn())
        });
        service.take_turn();
        killer.join().unwrap();
        let accepted = sender.join().unwrap();
        assert_eq!(service.seen.take(), (accepted, 1));
    });
}

/// Long after every reservation has run out.
const LATER: u64 = 1 << 40;

/// A worker that takes one job and then stays busy with it.
fn worker(queue: &Arc<RunQueue<u32>>) -> thread::JoinHandle<u32> {
    let queue = queue.clone();
    thread::spawn(move || queue.wait(&AtomicBool::new(false), || LATER).unwrap())
}

/// Two workers, and two jobs that only they can run, whether they are asleep yet or not.
fn both_jobs_are_run(offer: fn(&RunQueue<u32>)) {
    model(2, move || {
        let queue = Arc::new(RunQueue::new(1));
        let workers = [worker(&queue), worker(&queue)];
        offer(&queue);
        assert_eq!(workers.map(|worker| worker.join().unwrap()).iter().sum::<u32>(), 3);
    });
}

#[test]
fn a_push_always_finds_a_worker() {
    both_jobs_are_run(|queue| [1, 2].into_iter().for_each(|job| queue.push(job)));
}

#[test]
fn jobs_in_the_slot_of_a_busy_worker_are_taken_by_others() {
    both_jobs_are_run(|queue| [1, 2].into_iter().for_each(|job| queue.hand_off(0, job, 0)));
}

#[test]
fn a_watcher_that_is_called_to_the_queue_leaves_no_slot_unwatched() {
    both_jobs_are_run(|queue| {
        queue.hand_off(0, 1, 0);
        queue.push(2);
    });
}

#[test]
fn a_watcher_that_resigns_misses_no_later_hand_off() {
    model(3, || {
        let queue = Arc::new(RunQueue::new(1));
        let thief = worker(&queue);
        queue.hand_off(0, 1, 0);
        let expected = queue.take_slot(0).map_or(1, |_| {
            queue.hand_off(0, 2, 0);
            2
        });
        assert_eq!(thief.join().unwrap(), expected);
    });
}

#[test]
fn a_dismissed_worker_takes_no_wake_up_with_it() {
    model(2, || {
        let (queue, dismissed) = (Arc::new(RunQueue::new(1)), Arc::new(AtomicBool::new(false)));
        let spare_thread = sync::current();
        let boss = thread::spawn({
            let (queue, dismissed) = (queue.clone(), dismissed.clone());
            move || {
                queue.hand_off(0, 1, 0);
                dismissed.store(true, Relaxed);
                spare_thread.unpark();
            }
        });
        let regular = worker(&queue);
        // If the spare did take the job, the other worker needs one too.
        let expected = queue.wait(&dismissed, || LATER).map_or(1, |_| {
            queue.push(2);
            2
        });
        boss.join().unwrap();
        assert_eq!(regular.join().unwrap(), expected);
    });
}
