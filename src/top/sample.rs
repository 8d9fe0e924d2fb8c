//! The node's figures at one moment. Taking them sends no message.

use serde::{Deserialize, Serialize};
use skyloom_kernel::ServiceSnapshot;

use crate::control::{Request, Visit};

/// Of a service's label and names together.
const MAX_TITLE_CHARACTERS: usize = 200;

#[derive(Default, Serialize, Deserialize)]
pub struct Sample {
    pub pid: u32,
    pub folder: String,
    /// The node's clock.
    pub now_us: u64,
    pub workers: usize,
    pub resident_bytes: usize,
    /// By address.
    pub services: Vec<Figures>,
}

#[derive(Serialize, Deserialize)]
pub struct Figures {
    pub address: u32,
    /// Its label, then its names.
    pub title: String,
    /// With the message in hand.
    pub cpu_us: u64,
    pub messages: u64,
    pub mailbox: usize,
    pub memory: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stuck_seconds: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct TakeSample;

impl Request for TakeSample {
    const NAME: &str = "Sample";
    type Reply = Sample;

    fn answer(self, &Visit { node, identity, .. }: &Visit) -> Result<Sample, String> {
        let now_us = node.clock.now().0 / 1000;
        let mut services: Vec<_> = node.snapshot().iter().map(figures).collect();
        services.sort_unstable_by_key(|service| service.address);
        Ok(Sample {
            pid: identity.pid,
            folder: identity.folder.to_string_lossy().into(),
            now_us,
            workers: node.worker_count(),
            resident_bytes: skyloom_lua::resident_bytes(),
            services,
        })
    }
}

fn figures(snapshot: &ServiceSnapshot) -> Figures {
    let names = snapshot.names.iter().flat_map(|name| " ".chars().chain(name.chars()));
    Figures {
        address: snapshot.service.handle().0,
        title: snapshot.service.label().chars().chain(names).take(MAX_TITLE_CHARACTERS).collect(),
        cpu_us: (snapshot.cpu + snapshot.running_for.unwrap_or_default()).as_micros() as u64,
        messages: snapshot.messages,
        mailbox: snapshot.mailbox,
        memory: snapshot.memory,
        stuck_seconds: snapshot.running_for.filter(|_| snapshot.is_stuck).map(|time| time.as_secs()),
    }
}
