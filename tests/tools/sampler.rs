//! The profiler's sampler, against a service that is between two messages as often as a test wants.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Barrier, OnceLock};
use std::time::Duration;

use skyloom_kernel::{
    Body, CallStack, Env, Handle, Instance, Interrupter, Kind, Message, Node, Sampler, Service, Settings, Stamp,
    Whereabouts,
};

use crate::support::{PATIENCE, eventually};

struct Elusive {
    misses_left: AtomicU32,
}

impl Interrupter for Elusive {
    fn signal(&self, _: i32, _: Option<Stamp>) {}

    fn can_sample(&self) -> bool {
        true
    }

    fn sample(&self, service: &Service, answer: Arc<OnceLock<CallStack>>) -> Option<Stamp> {
        if self.misses_left.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok() {
            return None;
        }
        answer.get_or_init(CallStack::default);
        service.began()
    }
}

struct Held(Arc<Barrier>);

impl Instance for Held {
    fn receive(&mut self, _: Message) {
        self.0.wait();
    }
}

#[test]
fn a_sample_that_misses_its_message_tries_later_ones_and_counts_once() {
    let settings = Settings {
        threads: 1,
        harbor: 0,
        profile: false,
        endless_warn: Duration::from_secs(600),
        endless_kill: None,
        socket_queue_bytes: 1 << 20,
        virtual_time: false,
    };
    let (node, release) = (Node::start(settings, Env::default()).unwrap(), Arc::new(Barrier::new(2)));
    let service = node.attach("held", Box::new(Held(release.clone()))).unwrap();
    let elusive = Arc::new(Elusive { misses_left: AtomicU32::new(0) });
    service.set_interrupter(elusive.clone());
    assert!(node.deliver(service.handle(), Message::new(Handle::NOBODY, Kind::LUA, 0, Body::EMPTY)).is_ok());
    eventually(PATIENCE, || service.began()).unwrap();

    let mut samples = Vec::new();
    let mut sampler = Sampler::new(|_, place, count| samples.push((matches!(place, Whereabouts::Known(_)), count)));
    for misses in [0, 7, u32::MAX] {
        elusive.misses_left.store(misses, SeqCst);
        sampler.look(&node, |_| true);
    }
    sampler.finish();
    release.wait();
    node.stop(Ok(()));
    node.wait().unwrap();
    assert_eq!(samples, [(true, 1), (true, 1), (false, 1)]);
}
