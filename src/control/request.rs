//! What a tool defines in order to ask a node something.

use std::ffi::OsString;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skyloom_kernel::Node;

use super::wire;

pub trait Request: Serialize + DeserializeOwned {
    const NAME: &str;
    type Reply: Serialize + DeserializeOwned;

    /// How long a client waits for the reply.
    fn patience(&self) -> Duration {
        Duration::from_secs(15)
    }

    /// Runs in the node, on a thread of the client's own, so it may block.
    fn answer(self, visit: &Visit) -> Result<Self::Reply, String>;
}

/// One client's connection, as the node sees it.
pub struct Visit<'a> {
    pub node: &'a Arc<Node>,
    pub identity: &'a Identity,
    pub(super) client: &'a UnixStream,
}

impl Visit<'_> {
    /// Whether the client has gone, or wants its reply now.
    pub fn is_called_off(&self) -> bool {
        wire::has_hung_up(self.client)
    }
}

/// Which node this is.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub pid: u32,
    /// Where it was started.
    pub folder: OsString,
}

#[derive(Serialize, Deserialize)]
pub struct Identify;

impl Request for Identify {
    const NAME: &str = "Identify";
    type Reply = Identity;

    fn patience(&self) -> Duration {
        Duration::from_secs(5)
    }

    fn answer(self, visit: &Visit) -> Result<Identity, String> {
        Ok(visit.identity.clone())
    }
}
