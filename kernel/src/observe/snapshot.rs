//! How the node and its services stand at one moment.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::Duration;

use crate::{Handle, HeapSize, Node, Service, Stamp};

/// The figures of one service. It goes on running while they are read, so they may be a message apart.
pub struct ServiceSnapshot {
    /// It has the address and the label. One that has ended is listed until its last message is done.
    pub service: Arc<Service>,
    /// Its local names, with their dots, and then its global ones.
    pub names: Vec<String>,
    /// How many messages it has begun.
    pub messages: u64,
    /// The time that its finished messages took.
    pub cpu: Duration,
    /// How long the message in hand has taken.
    pub running_for: Option<Duration>,
    /// Whether that is past [`crate::Settings::endless_warn`].
    pub is_stuck: bool,
    /// How many messages wait for it.
    pub mailbox: usize,
    /// The size of its heap, if it keeps count.
    pub memory: Option<usize>,
}

/// What the scheduler has in hand.
pub struct Load {
    /// With the spare ones.
    pub workers: usize,
    /// Services that wait for a worker.
    pub run_queue: usize,
    /// Timers that are set.
    pub timers: usize,
}

impl Node {
    /// Every service, in no order. It takes time in proportion to their number, so it is not for workers.
    pub fn snapshot(&self) -> Vec<ServiceSnapshot> {
        let mut global_names = HashMap::<Handle, Vec<String>>::new();
        for (name, owner) in self.global_names() {
            global_names.entry(owner).or_default().push(String::from_utf8_lossy(&name).into());
        }
        let read = |service: Arc<Service>| {
            let mut names: Vec<_> =
                service.names.lock().iter().map(|name| format!(".{}", String::from_utf8_lossy(name))).collect();
            names.extend(global_names.remove(&service.handle()).unwrap_or_default());
            // Before `began`, so that a message which ends meanwhile is not counted twice.
            let cpu = Duration::from_nanos(service.activity.cpu_ns.load(Relaxed));
            let running_for = service.began().map(|began| self.clock.now().since(began));
            ServiceSnapshot {
                names,
                messages: service.activity.messages.load(Relaxed),
                cpu,
                running_for,
                is_stuck: running_for.is_some_and(|time| time >= self.settings.endless_warn),
                mailbox: service.mailbox.len(),
                memory: service.heap_size().map(|heap| heap.bytes),
                service,
            }
        };
        self.services.values().into_iter().map(read).collect()
    }

    /// How many messages wait for the service at `handle`.
    pub fn backlog(&self, handle: Handle) -> usize {
        self.find(handle).map_or(0, |service| service.mailbox.len())
    }

    /// The heap of each living service that keeps count.
    pub fn heap_sizes(&self) -> Vec<(Handle, HeapSize)> {
        let living = self.services.values().into_iter().filter(|service| service.ending().is_none());
        living.filter_map(|service| Some((service.handle(), service.heap_size()?))).collect()
    }

    /// What the scheduler has in hand.
    pub fn load(&self) -> Load {
        let workers = self.crew.lock().running().count();
        Load { workers, run_queue: self.run_queue.length(), timers: self.timers.count() }
    }

    /// Gives the services that are handling a message, and has those that can log where they are.
    pub fn trace_running(&self) -> Vec<Arc<Service>> {
        let trace = |service: &Arc<Service>| {
            let began = service.began();
            began.zip(service.interrupter()).inspect(|(began, interrupter)| interrupter.trace(*began));
            began.is_some()
        };
        self.services.values().into_iter().filter(trace).collect()
    }

    /// An address, with the service's label if it is known.
    pub fn describe(&self, handle: Handle) -> String {
        self.with_service(handle, |service| service.cloned()).map_or(handle.to_string(), |service| service.to_string())
    }

    /// The number of worker threads, without the spare ones.
    pub fn worker_count(&self) -> usize {
        self.settings.threads
    }
}

impl Service {
    pub(super) fn heap_size(&self) -> Option<HeapSize> {
        self.interrupter()?.heap_size()
    }

    /// Where it is in the message that it began at `began`. Blocks for at most `patience`, and gives nothing if that
    /// message has ended or is in native code.
    pub fn locate(&self, began: Stamp, patience: Duration) -> Option<Vec<u8>> {
        let (reply, answer) = mpsc::channel();
        self.interrupter()?.locate(began, reply);
        answer.recv_timeout(patience).ok()
    }
}
