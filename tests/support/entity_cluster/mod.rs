//! Nodes that run the game in `fixtures/bank` together, on real servers.

mod node;
mod relay;
mod teller;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

pub use node::{Node, await_that};
use relay::Relay;
pub use teller::{Answer, Teller};

use super::ports::reserved_port;
use super::servers::{Engine, Server};
use super::{Folder, skip};

pub const SHARDS: usize = 256;

/// A node, and its own links to the servers.
pub struct Member {
    pub node: Node,
    pub to_etcd: Relay,
    pub to_store: Relay,
}

impl std::ops::Deref for Member {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

pub struct Cluster {
    pub members: Vec<Member>,
    /// A member's `to_etcd` leads to the first.
    pub etcd: Vec<Server>,
    pub store: Server,
    pub cache: Server,
    _turn: MutexGuard<'static, ()>,
}

/// Clusters take turns, since one that starved another of the processor would cost it its leases.
static TURN: Mutex<()> = Mutex::new(());

impl Cluster {
    /// Starts the servers, and no node. If one is not installed, the test is skipped aloud.
    pub fn new(store: Engine, etcd_members: usize) -> Option<Cluster> {
        let start = || {
            let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
            let (cache, etcd) = (Server::start(Engine::Redis)?, Server::start_etcd(etcd_members)?);
            Some(Cluster { members: Vec::new(), etcd, store: Server::start(store)?, cache, _turn })
        };
        start().or_else(|| {
            let missing = format!("etcd, redis-server and {}", store.program());
            skip(thread::current().name().unwrap_or("a cluster"), &missing);
            None
        })
    }

    /// Starts the servers and some nodes, and waits until the shards are spread over them.
    pub fn of(count: usize, store: Engine, config: &str) -> Option<Cluster> {
        let mut cluster = Cluster::new(store, 1)?;
        (0..count).for_each(|_| cluster.add(config));
        cluster.await_spread();
        Some(cluster)
    }

    /// It does not wait for the node.
    pub fn add(&mut self, config: &str) {
        let (to_etcd, to_store) = (Relay::to(self.etcd[0].port), Relay::to(self.store.port));
        let ports = [to_etcd.port()].into_iter().chain(self.etcd[1..].iter().map(|server| server.port));
        let etcd = ports.map(|port| format!("http://127.0.0.1:{port}")).collect::<Vec<_>>().join(",");
        let (address, relayed, store, cache) = (reserved_port(), to_store.port(), self.store.port, self.cache.port);
        let config = format!(
            "etcd = '{etcd}' entity_address = '127.0.0.1:{address}' cluster_secret = 'only for these tests'
            entity_store = 'mysql://game:secret@127.0.0.1:{relayed}/game' store_port = {store}
            entity_cache = 'redis://127.0.0.1:{cache}' cache_port = {cache}
            {config}"
        );
        self.members.push(Member { node: Node::start(Folder::new(), &config), to_etcd, to_store });
    }

    pub fn teller_ports(&self) -> Vec<u16> {
        self.members.iter().map(|member| member.teller_port).collect()
    }

    pub fn shards(&self) -> Vec<usize> {
        self.members.iter().map(|member| member.shards()).collect()
    }

    /// Waits until all are ready, all shards are served, and each node has at least a third of an even share.
    #[track_caller]
    pub fn await_spread(&self) {
        await_that("the shards are spread", || {
            self.members.iter().all(|member| member.is_ready()) && {
                let shards = self.shards();
                shards.iter().sum::<usize>() == SHARDS && shards.iter().all(|own| 3 * own * shards.len() >= SHARDS)
            }
        });
    }

    #[track_caller]
    pub fn await_takeover(&self, from: usize) {
        let others = || self.members.iter().enumerate().filter(|(index, _)| *index != from);
        await_that("the others serve every shard", || {
            others().map(|(_, other)| other.shards()).sum::<usize>() == SHARDS
        });
    }
}
