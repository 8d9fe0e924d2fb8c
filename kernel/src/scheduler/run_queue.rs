//! The global queue of jobs that are ready, and the way that workers sleep and wake.
//!
//! **The queue.** A worker finds the queue empty and enlists as a sleeper under one lock, and a push takes a sleeper
//! off the list under the same lock, so no wake-up is lost.
//!
//! **Slots.** A call and its reply are fastest on one core, so a worker keeps the job that it has just made ready in
//! its own slot and wakes nobody. In case it then goes on computing, one idle worker, the *watcher*, sleeps with a time
//! limit and takes jobs that have been left too long. It resigns when the slots fall quiet, so an idle node sleeps.
//!
//! A full slot must never meet sleepers without a watcher. The owner fills its slot and then reads `unwatched`;
//! whoever sets `unwatched` then looks in the slots. The slot's lock orders the two, so one of them sees the other.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crossbeam::utils::CachePadded;

use crate::sync::{self, AtomicBool, SpinLock, Thread};

/// How long a job stays reserved for the worker that made it ready.
const RESERVED_NS: u64 = 30_000;
/// The watcher's first sleep, which doubles while the owners keep up. Linux adds up to 50 µs of timer slack.
const FIRST_WATCH: Duration = Duration::from_micros(30);
const LONGEST_WATCH: Duration = Duration::from_micros(240);

pub struct RunQueue<J> {
    shared: CachePadded<SpinLock<Shared<J>>>,
    /// There are sleepers and no watcher. Written under the `shared` lock.
    unwatched: CachePadded<AtomicBool>,
    slots: Box<[CachePadded<SpinLock<Slot<J>>>]>,
}

struct Shared<J> {
    jobs: VecDeque<J>,
    /// The last to sleep is woken first, since its cache is the warmest.
    sleepers: Vec<Thread>,
    watcher: Option<Thread>,
}

/// Room for two, since a handler that logs or notifies before it replies is common.
struct Slot<J> {
    first: Option<J>,
    second: Option<J>,
    /// When `first` came, or earlier.
    filled_ns: u64,
}

impl<J> Slot<J> {
    #[inline]
    fn take(&mut self) -> Option<J> {
        std::mem::replace(&mut self.first, self.second.take())
    }
}

impl<J> RunQueue<J> {
    pub fn new(slots: usize) -> Self {
        let shared = Shared { jobs: VecDeque::new(), sleepers: Vec::new(), watcher: None };
        RunQueue {
            shared: CachePadded::new(SpinLock::new(shared)),
            unwatched: CachePadded::new(AtomicBool::new(false)),
            slots: (0..slots)
                .map(|_| CachePadded::new(SpinLock::new(Slot { first: None, second: None, filled_ns: 0 })))
                .collect(),
        }
    }

    /// Adds a job at the back, and wakes a worker for it.
    pub fn push(&self, job: J) {
        let woken = self.update(|shared| {
            shared.jobs.push_back(job);
            shared.sleepers.pop().or_else(|| shared.watcher.take())
        });
        if let Some(worker) = woken {
            worker.unpark();
        }
    }

    /// Keeps a job for the owner of `slot` to run next. If the slot is full, the job joins the queue.
    #[inline]
    pub fn hand_off(&self, slot: usize, job: J, now_ns: u64) {
        let mut slot = self.slots[slot].lock();
        match (&slot.first, &slot.second) {
            (None, _) => (slot.first, slot.filled_ns) = (Some(job), now_ns),
            (_, None) => slot.second = Some(job),
            _ => {
                drop(slot);
                return self.push(job);
            }
        }
        drop(slot);
        if self.unwatched.load(Relaxed) {
            self.appoint_watcher();
        }
    }

    #[inline]
    pub fn take_slot(&self, slot: usize) -> Option<J> {
        self.slots[slot].lock().take()
    }

    /// How many jobs wait, without those in slots.
    pub fn length(&self) -> usize {
        self.shared.lock().jobs.len()
    }

    /// Takes a job whose reservation has run out.
    pub fn steal(&self, now_ns: u64) -> Option<J> {
        self.slots.iter().find_map(|slot| {
            let mut slot = slot.lock();
            if slot.filled_ns + RESERVED_NS <= now_ns { slot.take() } else { None }
        })
    }

    /// Trades a job that has had its share for the one that has waited longest.
    pub fn rotate(&self, job: J) -> J {
        let mut shared = self.shared.lock();
        let Some(oldest) = shared.jobs.pop_front() else { return job };
        shared.jobs.push_back(job);
        oldest
    }

    /// Sleeps until there is a job. Gives none once `recalled` is set and the thread is unparked.
    pub fn wait(&self, recalled: &AtomicBool, now_ns: impl Fn() -> u64) -> Option<J> {
        if let Some(job) = self.shared.lock().jobs.pop_front() {
            return Some(job);
        }
        let me = sync::current();
        let is_me = |thread: &Thread| thread.id() == me.id();
        let mut last_seen_ns = None;
        let mut period = FIRST_WATCH;
        let mut job = None;
        loop {
            let (leaving, watching) = self.update(|shared| {
                job = job.take().or_else(|| shared.jobs.pop_front());
                let leaving = job.is_some() || recalled.load(Relaxed);
                let watching = shared.watcher.as_ref().is_some_and(is_me);
                shared.sleepers.retain(|sleeper| !is_me(sleeper));
                match (leaving, watching) {
                    (true, true) => shared.watcher = None,
                    (false, false) => shared.sleepers.push(me.clone()),
                    _ => {}
                }
                (leaving, watching)
            });
            if leaving || !watching {
                if self.unwatched.load(Relaxed) && self.survey().0 {
                    self.appoint_watcher();
                }
                if leaving {
                    return job;
                }
                sync::park();
                period = FIRST_WATCH;
                continue;
            }
            job = self.steal(now_ns());
            if job.is_none() {
                let (any_full, newest_ns) = self.survey();
                if last_seen_ns.replace(newest_ns) != Some(newest_ns) || any_full {
                    sync::park_timeout(period);
                    period = LONGEST_WATCH.min(2 * period);
                } else {
                    self.update(|shared| shared.watcher.take_if(|watcher| is_me(watcher)));
                }
            }
        }
    }

    /// Whether any slot is full, and when one was last filled.
    fn survey(&self) -> (bool, u64) {
        self.slots.iter().fold((false, 0), |(any_full, newest_ns), slot| {
            let slot = slot.lock();
            (any_full || slot.first.is_some(), newest_ns.max(slot.filled_ns))
        })
    }

    #[cold]
    fn appoint_watcher(&self) {
        let appointed = self.update(|shared| {
            if shared.watcher.is_some() {
                return None;
            }
            shared.watcher = shared.sleepers.pop();
            shared.watcher.clone()
        });
        if let Some(watcher) = appointed {
            watcher.unpark();
        }
    }

    fn update<R>(&self, change: impl FnOnce(&mut Shared<J>) -> R) -> R {
        let mut shared = self.shared.lock();
        let result = change(&mut shared);
        let unwatched = shared.watcher.is_none() && !shared.sleepers.is_empty();
        // Every hand-off reads this cache line, so it is written only when it changes.
        if self.unwatched.load(Relaxed) != unwatched {
            self.unwatched.store(unwatched, Relaxed);
        }
        result
    }
}
