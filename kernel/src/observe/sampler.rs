//! Samples of what the workers are running, taken from another thread.
//!
//! Each look at a busy worker is one sample, whether or not the service ever says where it was. So the shares of the
//! services do not depend on how promptly they answer.

use std::hint;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::{Node, Service, Stamp};

/// A short message is over before its service can be asked, so a later one is asked in its place.
const TRIES: u32 = 8;
/// Longer than such a message, or a try would tend to meet the start of one.
const RETRY_PAUSE: Duration = Duration::from_micros(3);

/// One call in a stack.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    /// What its caller calls it, if that is known.
    pub name: Option<String>,
    /// The file and the line at which it is defined, unless it is native.
    pub place: Option<(String, u32)>,
}

/// A running service's calls, from the outermost in.
#[derive(Default)]
pub struct CallStack {
    /// None if the service's host was at work.
    pub frames: Vec<Frame>,
    /// Whether the outermost ones have been left out.
    pub is_cut: bool,
}

/// Where a service was.
pub enum Whereabouts<'a> {
    /// It has said so.
    Known(&'a CallStack),
    /// In native code that cannot say, or that has not come back.
    Native,
    /// In a message that ended before it could say.
    Gone,
}

/// The samples of one message, while it has not answered.
struct Question {
    service: Arc<Service>,
    began: Stamp,
    answer: Arc<OnceLock<CallStack>>,
    samples: u64,
}

/// Passes each sample to a function, with its service and a count.
pub struct Sampler<R> {
    record: R,
    open: Vec<Question>,
}

impl<R: FnMut(&Service, Whereabouts, u64)> Sampler<R> {
    /// Nothing happens between its looks.
    pub fn new(record: R) -> Self {
        Sampler { record, open: Vec::new() }
    }

    /// Samples each worker that runs a wanted service, and gives the number of workers.
    pub fn look(&mut self, node: &Node, is_wanted: impl Fn(&Service) -> bool) -> usize {
        self.collect();
        let mut workers = 0;
        // Each is asked as soon as it is seen, since a message may last less than a microsecond.
        for handle in node.crew.lock().running() {
            workers += 1;
            if let Some(service) = node.with_service(handle, |found| found.cloned()).filter(|it| is_wanted(it)) {
                self.ask(service);
            }
        }
        workers
    }

    /// Records the samples that are still open.
    pub fn finish(mut self) {
        self.collect();
        for question in self.open {
            (self.record)(&question.service, Whereabouts::Native, question.samples);
        }
    }

    fn ask(&mut self, service: Arc<Service>) {
        let answer = Arc::<OnceLock<CallStack>>::default();
        let Some(interrupter) = service.interrupter().filter(|interrupter| interrupter.can_sample()) else {
            return (self.record)(&service, Whereabouts::Native, 1);
        };
        let in_hand = (service.handle(), service.began());
        if let Some(question) = self.open.iter_mut().find(|it| (it.service.handle(), Some(it.began)) == in_hand) {
            return question.samples += 1;
        }
        let asked = (0..TRIES).find_map(|tried| {
            let due = Instant::now() + RETRY_PAUSE * tried.min(1);
            while Instant::now() < due {
                hint::spin_loop();
            }
            interrupter.sample(&service, answer.clone())
        });
        match asked {
            Some(began) => self.open.push(Question { service, began, answer, samples: 1 }),
            None => (self.record)(&service, Whereabouts::Gone, 1),
        }
    }

    fn collect(&mut self) {
        self.open.retain(|Question { service, began, answer, samples }| {
            // Before the answer is read, which comes before the end.
            let has_ended = service.began() != Some(*began);
            match answer.get() {
                Some(stack) => (self.record)(service, Whereabouts::Known(stack), *samples),
                None if !has_ended => return true,
                None if service.has_native_callback() => (self.record)(service, Whereabouts::Native, *samples),
                None => (self.record)(service, Whereabouts::Gone, *samples),
            }
            false
        });
    }
}
