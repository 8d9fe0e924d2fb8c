//! The node's half: the client's own thread samples, so nothing is left once the client has gone.

use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use skyloom_kernel::{Destination, Handle, Node, Sampler, Service};

use super::tally::Tally;
use super::{MAX_SECONDS, Profile};
use crate::control::{Request, Visit};
use crate::labels::service_name;

/// No game's tick is a small multiple of it, so samples do not keep meeting the same part of a frame.
const PAUSE: Duration = Duration::from_micros(1931);

/// A service holds one question at a time, so two samplers would take each other's answers.
static ONLY_SAMPLER: Mutex<()> = Mutex::new(());

enum Choice<'a> {
    All,
    One(Handle),
    /// Those that are launched meanwhile too.
    Named(&'a str),
}

impl Choice<'_> {
    fn includes(&self, service: &Service) -> bool {
        match *self {
            Choice::All => true,
            Choice::One(handle) => service.handle() == handle,
            Choice::Named(name) => service_name(service) == name || service.label() == name,
        }
    }
}

/// Its reply comes after `duration`, or sooner if the client calls it off or the node stops.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub service: Option<String>,
    pub duration: Duration,
}

impl Request for Record {
    const NAME: &str = "Profile";
    type Reply = Profile;

    fn patience(&self) -> Duration {
        self.duration + Duration::from_secs(30)
    }

    fn answer(self, visit: &Visit) -> Result<Profile, String> {
        let node = visit.node;
        let choice = self.service.as_deref().map_or(Ok(Choice::All), |text| choose(node, text))?;
        // The wait covers a sampler whose client has just gone.
        let _turn = ONLY_SAMPLER.try_lock_for(Duration::from_secs(1)).ok_or("the node is being profiled already")?;
        let (started, limit) = (Instant::now(), self.duration.min(Duration::from_secs_f64(MAX_SECONDS)));
        let (mut tally, mut looks) = (Tally::default(), 0);
        let mut sampler =
            Sampler::new(|service, whereabouts, count| tally.add(service_name(service), whereabouts, count));
        loop {
            looks += sampler.look(node, |service| choice.includes(service)) as u64;
            thread::sleep(PAUSE);
            if started.elapsed() >= limit || visit.is_called_off() || node.is_stopping() {
                break;
            }
        }
        sampler.finish();
        let duration = started.elapsed();
        Ok(Profile { looks, duration, ..tally.into_profile() })
    }
}

fn choose<'a>(node: &Node, text: &'a str) -> Result<Choice<'a>, String> {
    let services = node.snapshot();
    let owner = match Destination::parse(text.as_bytes()) {
        Destination::Handle(handle) => Some(handle),
        Destination::Local(name) => node.find_local(name),
        Destination::Global(name) => node.find_global(name).or_else(|| node.find_local(text.as_bytes())),
    };
    let mut choices = [Some(Choice::Named(text)), owner.map(Choice::One)].into_iter().flatten();
    choices
        .find(|choice| services.iter().any(|it| choice.includes(&it.service)))
        .ok_or_else(|| format!("no service has the script, name or address '{text}'; skyloom top lists them"))
}
