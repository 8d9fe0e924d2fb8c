//! The node: all shared state, and the start and stop of its threads.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::blocking::BlockingPool;
use crate::gate::GateModule;
use crate::id_map::IdMap;
use crate::logger::{LogSettings, LoggerModule};
use crate::monitor::{self, Crew};
use crate::names::Names;
use crate::observe::ledger::Ledger;
use crate::scheduler::RunQueue;
use crate::socket::{self, Sockets};
use crate::timer::settling::Errands;
use crate::timer::{self, Timers};
use crate::{Body, Clock, Ending, Env, Handle, Kind, Message, Module, Service, native};

const SERVICE_BITS: u32 = 24;
/// How long a stopping node waits for its services to end, and then again for its logger.
const STOP_PATIENCE: Duration = Duration::from_secs(5);
/// How long it waits for closed sockets to send what is queued.
const DRAIN_PATIENCE: Duration = Duration::from_secs(1);

/// What the kernel takes from the config.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The number of worker threads.
    pub threads: usize,
    /// The top byte of every address.
    pub harbor: u8,
    /// Whether services can read their CPU time.
    pub profile: bool,
    /// How long one message may run before it is reported.
    pub endless_warn: Duration,
    /// How long one message may run before it is stopped.
    pub endless_kill: Option<Duration>,
    /// How many bytes may wait for a socket's peer to read them.
    pub socket_queue_bytes: usize,
    /// Whether the services' time stands still until [`Node::move_time_to`] moves it.
    pub virtual_time: bool,
}

/// One running Skyloom.
pub struct Node {
    /// Its time.
    pub clock: Clock,
    /// Its config values.
    pub env: Env,
    pub(crate) settings: Settings,
    /// Includes services that have ended and are not yet buried.
    pub(crate) services: IdMap<Arc<Service>>,
    pub(crate) names: Names,
    pub(crate) run_queue: RunQueue<Arc<Service>>,
    pub(crate) crew: Mutex<Crew>,
    pub(crate) timers: Timers,
    pub(crate) sockets: Sockets,
    pub(crate) blocking: BlockingPool,
    pub(crate) errands: Errands,
    pub(crate) log_settings: LogSettings,
    /// Only while metrics are on.
    pub(crate) ledger: OnceLock<Ledger>,
    /// Who is told of each service that ends.
    pub(crate) exit_monitor: AtomicU32,
    modules: Mutex<HashMap<String, Arc<dyn Module>>>,
    first_logger: OnceLock<Handle>,
    bootstrap: OnceLock<Handle>,
    threads: Mutex<Vec<JoinHandle<()>>>,
    outcome: OnceLock<Result<(), String>>,
    halted: OnceLock<()>,
}

impl Node {
    /// Starts the threads of a node that has no services yet. Call [`Node::wait`] to end them.
    pub fn start(settings: Settings, env: Env) -> std::io::Result<Arc<Node>> {
        let poll = mio::Poll::new()?;
        let node = Arc::new(Node {
            clock: Clock::start(settings.virtual_time),
            log_settings: LogSettings::read(&env),
            env,
            services: IdMap::new(SERVICE_BITS),
            names: Names::default(),
            run_queue: RunQueue::new(settings.threads),
            crew: Mutex::default(),
            timers: Timers::default(),
            sockets: Sockets::new(&poll)?,
            blocking: BlockingPool::default(),
            errands: Errands::default(),
            ledger: OnceLock::new(),
            exit_monitor: AtomicU32::new(0),
            modules: Mutex::default(),
            first_logger: OnceLock::new(),
            bootstrap: OnceLock::new(),
            threads: Mutex::default(),
            outcome: OnceLock::new(),
            halted: OnceLock::new(),
            settings,
        });
        node.crew.lock().hire(&node)?;
        node.spawn_thread("timer", timer::run)?;
        node.spawn_thread("socket", move |node| socket::run(node, poll))?;
        node.spawn_thread("monitor", monitor::run)?;
        log::debug!("started with {:?}", node.settings);
        Ok(node)
    }

    fn spawn_thread(
        self: &Arc<Self>,
        name: &str,
        run: impl FnOnce(&Arc<Node>) + Send + 'static,
    ) -> std::io::Result<()> {
        let node = self.clone();
        self.threads.lock().push(thread::Builder::new().name(name.into()).spawn(move || run(&node))?);
        Ok(())
    }

    /// Adds a built-in module, which wins over any library of that name on `cpath`.
    pub fn add_module(&self, name: &str, module: Arc<dyn Module>) {
        self.modules.lock().insert(name.into(), module);
    }

    pub(crate) fn modules(&self) -> Vec<Arc<dyn Module>> {
        self.modules.lock().values().cloned().collect()
    }

    pub(crate) fn module(&self, name: &str) -> Result<Arc<dyn Module>, String> {
        if let Some(module) = self.modules.lock().get(name) {
            return Ok(module.clone());
        }
        let cpath = self.env.get("cpath").unwrap_or_default();
        let module: Arc<dyn Module> = match name {
            "logger" if !native::is_games_own(name, &cpath) => Arc::new(LoggerModule),
            "gate" if !native::is_games_own(name, &cpath) => Arc::new(GateModule),
            "harbor" if !native::is_games_own(name, &cpath) => {
                return Err("harbor networks of several nodes are not offered; use skynet.cluster".into());
            }
            _ => native::load(name, &cpath)?,
        };
        self.add_module(name, module.clone());
        Ok(module)
    }

    /// Launches the log service and then the first service, from their command lines.
    pub fn boot(self: &Arc<Self>, logger: &[u8], bootstrap: &[u8]) -> Result<(), String> {
        self.launch_prepared(logger, |handle| {
            self.first_logger.get_or_init(|| handle);
            self.name_local(b"logger", handle);
        })
        .map_err(|reason| format!("cannot start the log service: {reason}"))?;
        self.log_settings.ignored.iter().for_each(|(_, problem)| self.log(Handle::NOBODY, problem));
        self.launch_prepared(bootstrap, |handle| _ = self.bootstrap.set(handle))
            .map_err(|reason| format!("cannot start the bootstrap service: {reason}"))?;
        Ok(())
    }

    /// Blocks until the bootstrap service has done its work and ended, or the node is stopping, for at most `patience`.
    pub fn await_boot(&self, patience: Duration) {
        within(patience, || self.is_stopping() || self.bootstrap.get().is_some_and(|&it| !self.is_alive(it)));
    }

    /// Whether the node itself launched this service, and cannot run if it fails to start.
    pub fn is_essential(&self, handle: Handle) -> bool {
        handle == self.first_logger() || self.bootstrap.get() == Some(&handle)
    }

    /// The service at `handle`, unless it has ended.
    pub fn find(&self, handle: Handle) -> Option<Arc<Service>> {
        self.with_service(handle, |service| service.filter(|service| service.ending().is_none()).cloned())
    }

    /// Whether there is a service at `handle` that has not ended.
    pub fn is_alive(&self, handle: Handle) -> bool {
        self.with_service(handle, |service| service.is_some_and(|service| service.ending().is_none()))
    }

    /// Whether `handle` belongs to another node of a harbor network.
    #[inline]
    pub fn is_remote(&self, handle: Handle) -> bool {
        handle.harbor() != self.settings.harbor && handle.harbor() != 0
    }

    #[inline(always)]
    pub(crate) fn with_service<R>(&self, handle: Handle, visit: impl FnOnce(Option<&Arc<Service>>) -> R) -> R {
        self.services.with(
            Self::number_of(handle),
            #[inline(always)]
            |found| visit(found.filter(|_| handle.harbor() == self.settings.harbor)),
        )
    }

    pub(crate) fn handle_of(&self, number: u32) -> Handle {
        Handle(u32::from(self.settings.harbor) << SERVICE_BITS | number)
    }

    pub(crate) fn number_of(handle: Handle) -> u32 {
        handle.0 & ((1 << SERVICE_BITS) - 1)
    }

    pub(crate) fn logger(&self) -> Option<Handle> {
        self.find_local(b"logger")
    }

    pub(crate) fn first_logger(&self) -> Handle {
        self.first_logger.get().copied().unwrap_or(Handle::NOBODY)
    }

    /// Asks the log service to reopen its file.
    pub fn reopen_log(&self) {
        let notice = Message::new(Handle::NOBODY, Kind::SYSTEM, 0, Body::EMPTY);
        _ = self.deliver(self.logger().unwrap_or(Handle::NOBODY), notice);
    }

    /// Ends every service but the logger, and lets [`Node::wait`] finish. The first outcome given is the node's.
    pub fn stop(&self, outcome: Result<(), String>) {
        if self.outcome.set(outcome).is_ok() {
            self.services.values().iter().for_each(|service| self.close_unless_logger(service));
        }
    }

    /// Workers call this too, so that no service begins a message, and takes the others' end for a fault, while
    /// [`Node::stop`] is still on its way to it.
    #[cold]
    pub(crate) fn close_unless_logger(&self, service: &Arc<Service>) {
        if self.logger() != Some(service.handle()) {
            self.close(service, Ending::Killed);
        }
    }

    /// Whether [`Node::stop`] has been called.
    #[inline]
    pub fn is_stopping(&self) -> bool {
        self.outcome.get().is_some()
    }

    /// Whether the timer, socket and monitor threads should end.
    pub(crate) fn is_halted(&self) -> bool {
        self.halted.get().is_some()
    }

    /// Blocks until the node has been stopped, its log is written and its threads have ended. A worker that is stuck
    /// in native code is left behind.
    pub fn wait(&self) -> Result<(), String> {
        let outcome = self.outcome.wait().clone();
        let logger = self.logger().and_then(|handle| self.find(handle));
        if !within(STOP_PATIENCE, || self.services.len() <= usize::from(logger.is_some())) {
            for service in self.services.values().iter().filter(|service| service.ending().is_some()) {
                self.log(Handle::NOBODY, format!("{service} has not ended; the node stops without it"));
            }
        }
        within(DRAIN_PATIENCE, || !self.sockets.any_draining());
        if let Some(logger) = logger {
            within(STOP_PATIENCE, || logger.mailbox.is_idle() || logger.ending().is_some());
            self.close(&logger, Ending::Killed);
            within(STOP_PATIENCE, || self.with_service(logger.handle(), |found| found.is_none()));
        }

        self.halted.get_or_init(|| ());
        self.timers.wake();
        self.sockets.wake();
        for thread in std::mem::take(&mut *self.threads.lock()) {
            thread.thread().unpark();
            thread.join().expect("the kernel's threads never panic");
        }
        self.crew.lock().disband(self);
        log::debug!("stopped with {outcome:?}");
        outcome
    }

    /// Sets who is told, by an empty client message, of each service that ends.
    pub(crate) fn set_exit_monitor(&self, handle: Handle) {
        self.exit_monitor.store(handle.0, Relaxed);
    }
}

/// Polls until `done`, for at most `patience`. Tells whether it came true.
fn within(patience: Duration, done: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + patience;
    while !done() {
        if Instant::now() >= deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(1));
    }
    true
}
