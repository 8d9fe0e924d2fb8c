//! The thread that finds endless loops, asks services to end them, and keeps the node running when they cannot.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{io, thread};

use crate::scheduler::Worker;
use crate::{Handle, Node, Service, Stamp};

/// How long a message may go on after its service was killed or sent signal 0.
const GRACE: Duration = Duration::from_millis(500);
/// A spare worker starts once every worker has been in one message for this long.
const SPARE_AFTER: Duration = Duration::from_secs(1);
const MAX_SPARES: usize = 64;

/// The worker threads: those of the config, then the spare ones.
#[derive(Default)]
pub struct Crew(Vec<Worker>);

impl Crew {
    pub fn hire(&mut self, node: &Arc<Node>) -> io::Result<()> {
        (0..node.settings.threads)
            .try_for_each(|slot| Worker::spawn(node, Some(slot)).map(|worker| self.0.push(worker)))
    }

    /// What each worker is running, which may be nobody.
    pub fn running(&self) -> impl Iterator<Item = Handle> {
        self.0.iter().map(Worker::running)
    }

    /// Ends the workers, and waits for all that are not stuck in a service.
    pub fn disband(&mut self, node: &Node) {
        self.0.iter().for_each(Worker::dismiss);
        self.0.drain(..).filter(|worker| busy_with(node, worker).is_none()).for_each(Worker::join);
    }

    /// Keeps exactly one worker free of stuck services, as far as spares are concerned.
    fn adjust_spares(&mut self, node: &Arc<Node>, is_stuck: impl Fn(&Worker) -> bool) {
        self.0.retain(|worker| !worker.is_finished());
        let is_free = |worker: &&Worker| !worker.is_dismissed() && !is_stuck(worker);
        let spares = &self.0[node.settings.threads..];
        match self.0.iter().filter(is_free).count() {
            0 if spares.len() < MAX_SPARES => match Worker::spawn(node, None) {
                Ok(spare) => {
                    self.0.push(spare);
                    node.log(Handle::NOBODY, "every worker is held by a long message, so a spare one has started");
                }
                Err(error) => log::error!("cannot start a spare worker: {error}"),
            },
            0 | 1 => {}
            _ => spares.iter().rfind(is_free).into_iter().for_each(Worker::dismiss),
        }
    }
}

/// What has been done so far about one long message.
struct Case {
    began: Stamp,
    next_warning: Stamp,
    next_kill: Option<Stamp>,
    next_stop: Stamp,
    /// The service's own time limit, if that had passed at the last look.
    passed_limit: Option<Stamp>,
    declared_dead: bool,
}

/// Notices when a crowd of services has gone, as when players leave.
#[derive(Default)]
struct Ebb {
    peak: usize,
    trough: usize,
    still_since: Stamp,
}

impl Ebb {
    /// Tells, once, that the count has fallen by a quarter and then held for a second.
    fn has_settled(&mut self, services: usize, now: Stamp) -> bool {
        if services > self.peak || services < self.trough {
            *self = Ebb { peak: services.max(self.peak), trough: services, still_since: now };
        }
        let settled = self.peak - services >= (self.peak / 4).max(256) && now.since(self.still_since).as_secs() >= 1;
        if settled {
            self.peak = services;
        }
        settled
    }
}

pub fn run(node: &Arc<Node>) {
    let settings = &node.settings;
    let shortest = settings.endless_warn.min(settings.endless_kill.unwrap_or(Duration::MAX));
    let period = (shortest / 4).clamp(Duration::from_millis(5), Duration::from_millis(100));
    let mut cases = HashMap::<Handle, Case>::new();
    let mut ebb = Ebb::default();
    while !node.is_halted() {
        thread::park_timeout(period);
        let now = node.clock.now();
        let mut crew = node.crew.lock();
        if ebb.has_settled(node.services.len(), now) {
            crew.0.iter().for_each(Worker::recall);
        }
        let mut earlier = std::mem::take(&mut cases);
        for (service, began) in crew.0.iter().filter_map(|worker| busy_with(node, worker)) {
            let mut case = earlier.remove(&service.handle()).filter(|case| case.began == began).unwrap_or(Case {
                began,
                next_warning: began + settings.endless_warn,
                next_kill: settings.endless_kill.map(|limit| began + limit),
                next_stop: began,
                passed_limit: None,
                declared_dead: false,
            });
            review(node, &service, &mut case, now);
            cases.insert(service.handle(), case);
        }
        let patience = SPARE_AFTER.min(settings.endless_warn);
        crew.adjust_spares(node, |worker| {
            cases.get(&worker.running()).is_some_and(|case| now.since(case.began) >= patience)
        });
    }
}

fn busy_with(node: &Node, worker: &Worker) -> Option<(Arc<Service>, Stamp)> {
    node.with_service(worker.running(), |service| Some((service?.clone(), service?.began()?)))
}

fn review(node: &Node, service: &Service, case: &mut Case, now: Stamp) {
    let seconds = now.since(case.began).as_secs_f64();
    let mut stop = false;
    if now >= case.next_warning {
        case.next_warning = now + node.settings.endless_warn;
        service.activity.endless.store(true, Relaxed);
        let source = node.describe(service.activity.source());
        node.log(
            Handle::NOBODY,
            format!(
                "A message from [ {source} ] to [ {service} ] maybe in an endless loop (running for {seconds:.1} s)"
            ),
        );
        service.interrupter().inspect(|interrupter| interrupter.trace(case.began));
        // It has had its grace: either a finalizer loops, or it is in native code and may never come back.
        if service.ending().is_some() {
            stop = true;
            node.bounce_mail(service);
            if !std::mem::replace(&mut case.declared_dead, true) {
                declare_dead(node, service.handle());
            }
        }
    }
    if case.next_kill.is_some_and(|due| now >= due) {
        case.next_kill = node.settings.endless_kill.map(|limit| now + limit);
        stop = true;
    }
    // It takes two looks, so that work which was only caught in a stall of the whole process can finish.
    let passed_limit =
        Some(Stamp(service.activity.time_limit.load(Relaxed))).filter(|limit| (case.began..=now).contains(limit));
    stop |= passed_limit.is_some() && passed_limit == case.passed_limit;
    case.passed_limit = passed_limit;
    let condemned = Stamp(service.activity.condemned.load(Relaxed));
    if condemned >= case.began && now >= condemned + GRACE && now >= case.next_stop {
        case.next_stop = now + GRACE;
        stop = true;
    }
    if stop && let Some(interrupter) = service.interrupter() {
        interrupter.stop(case.began);
    }
}

/// Only a service itself knows which calls it has begun. Since this one cannot say, everybody is sent the error under
/// session 0 that means "its source is dead".
fn declare_dead(node: &Node, dead: Handle) {
    node.services.values().iter().for_each(|service| node.fail_call(dead, service.handle(), 0, b""));
}
