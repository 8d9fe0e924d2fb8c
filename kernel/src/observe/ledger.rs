//! Totals that outlive the services and sockets that they come from.
//!
//! Nothing is booked for a message. A service keeps its own counts anyway, and what they have gained since the last
//! time is moved to its account when somebody reads the ledger, and when it is buried.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use crate::{Node, Service};

const MAX_ACCOUNTS: usize = 256;
const MAX_NAME_BYTES: usize = 100;
/// The account of the names that come too late for one of their own. No service's name has a space.
const OVERFLOW: &str = "all others";

pub struct Ledger {
    name_of: fn(&Service) -> &str,
    accounts: Mutex<HashMap<Box<str>, Arc<Account>>>,
    figures: HashMap<String, Arc<AtomicI64>>,
}

#[derive(Default)]
struct Account {
    name: Box<str>,
    launches: AtomicU64,
    messages: AtomicU64,
    busy_ns: AtomicU64,
}

/// A service's account, and how much of its counts that already has.
#[derive(Default)]
pub struct Entry {
    account: OnceLock<Arc<Account>>,
    messages: AtomicU64,
    busy_ns: AtomicU64,
}

/// All the services that have had one name.
#[derive(Clone, Copy, Default)]
pub struct Statement {
    /// How many there have been.
    pub launches: u64,
    /// How many messages they have begun.
    pub messages: u64,
    /// How long those have taken, with the ones in hand.
    pub busy: Duration,
    /// How many there are.
    pub living: usize,
    /// The messages that wait for them.
    pub mailbox: usize,
    /// Their heaps, as far as they keep count.
    pub heap_bytes: usize,
    /// The age of the oldest message that one of them has in hand.
    pub longest_message: Duration,
}

impl Node {
    /// Keeps accounts of the services that are launched from now on, and a [figure](Node::figure) for each name given.
    pub fn open_ledger(&self, name_of: fn(&Service) -> &str, figures: impl Iterator<Item = String>) {
        let figures = figures.map(|name| (name, Arc::default())).collect();
        self.ledger.get_or_init(|| Ledger { name_of, accounts: Mutex::default(), figures });
    }

    /// A number that services add to, if the ledger is open and has one of that name.
    pub fn figure(&self, name: &str) -> Option<&Arc<AtomicI64>> {
        self.ledger.get()?.figures.get(name)
    }

    pub(crate) fn open_account(&self, service: &Service) {
        let Some(ledger) = self.ledger.get() else { return };
        let name = (ledger.name_of)(service);
        let mut accounts = ledger.accounts.lock();
        let has_room = accounts.len() < MAX_ACCOUNTS && name.len() <= MAX_NAME_BYTES;
        let name = if has_room || accounts.contains_key(name) { name } else { OVERFLOW };
        let account =
            accounts.entry(name.into()).or_insert_with(|| Account { name: name.into(), ..Account::default() }.into());
        service.entry.account.get_or_init(|| account.clone()).launches.fetch_add(1, Relaxed);
    }

    /// By name. It takes time in proportion to the number of services, so it is not for workers.
    pub fn statements(&self) -> BTreeMap<String, Statement> {
        let Some(ledger) = self.ledger.get() else { return BTreeMap::new() };
        let services = self.services.values();
        let mut present = HashMap::<&str, Statement>::new();
        for service in &services {
            let Some(account) = service.entry.account.get() else { continue };
            let running_for = service.update_account();
            let statement = present.entry(&account.name).or_default();
            statement.living += usize::from(service.ending().is_none());
            statement.mailbox += service.mailbox.len();
            statement.heap_bytes += service.heap_size().map_or(0, |heap| heap.bytes);
            statement.longest_message = statement.longest_message.max(running_for);
        }
        let accounts: Vec<_> = ledger.accounts.lock().values().cloned().collect();
        let statement_of = |account: &Account| Statement {
            launches: account.launches.load(Relaxed),
            messages: account.messages.load(Relaxed),
            busy: Duration::from_nanos(account.busy_ns.load(Relaxed)),
            ..present.get(&*account.name).copied().unwrap_or_default()
        };
        accounts.iter().map(|account| (account.name.to_string(), statement_of(account))).collect()
    }
}

impl Service {
    /// Brings its account up to date, and gives the age of the message in hand. Any threads may do so at once.
    pub(crate) fn update_account(&self) -> Duration {
        let Some(account) = self.entry.account.get() else { return Duration::ZERO };
        let book = |total: &AtomicU64, booked: &AtomicU64, count: u64| {
            total.fetch_add(count.saturating_sub(booked.fetch_max(count, Relaxed)), Relaxed);
        };
        // Both before `began`, so that a message which ends meanwhile is not counted twice, or for too long.
        let (now, finished_ns) = (self.node().clock.now(), self.activity.cpu_ns.load(Relaxed));
        let running_for = self.began().map_or(Duration::ZERO, |began| now.since(began));
        book(&account.messages, &self.entry.messages, self.activity.messages.load(Relaxed));
        book(&account.busy_ns, &self.entry.busy_ns, finished_ns + running_for.as_nanos() as u64);
        running_for
    }
}
