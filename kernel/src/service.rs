use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use crate::native::NativeState;
use crate::observe::ledger::Entry;
use crate::observe::recorder::Recorder;
use crate::scheduler::Mailbox;
use crate::sync::SpinLock;
use crate::{Body, Handle, Instance, Interrupter, Kind, Message, Node, Stamp};

/// How a service came to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By its own wish.
    Exited,
    /// By another's.
    Killed,
}

/// The kernel's record of one service. C code knows it as `struct skynet_context`.
pub struct Service {
    node: Arc<Node>,
    handle: Handle,
    label: Box<str>,
    last_session: AtomicI32,
    interrupter: OnceLock<Arc<dyn Interrupter>>,
    pub(crate) mailbox: Mailbox<Message>,
    /// Only the worker that has the service's turn takes this lock.
    pub(crate) instance: SpinLock<Option<Box<dyn Instance>>>,
    pub(crate) activity: Activity,
    pub(crate) ending: OnceLock<Ending>,
    pub(crate) names: Mutex<Vec<Box<[u8]>>>,
    /// Bytes of socket input that wait in the mailbox.
    pub(crate) unread_socket_bytes: AtomicUsize,
    pub(crate) native: NativeState,
    pub(crate) recorder: Recorder,
    pub(crate) entry: Entry,
}

/// What the worker that runs a service publishes about it. Readers only report, so no ordering is needed.
#[derive(Default)]
pub(crate) struct Activity {
    /// When the work in hand began, or zero.
    began: AtomicU64,
    source: AtomicU32,
    pub messages: AtomicU64,
    pub cpu_ns: AtomicU64,
    /// Set by the monitor, and cleared by reading the `endless` statistic.
    pub endless: AtomicBool,
    /// When it was last killed or sent signal 0, or zero.
    pub condemned: AtomicU64,
    /// When the service has asked to be stopped if it is still running, or zero.
    pub time_limit: AtomicU64,
}

impl Activity {
    #[inline]
    pub fn begin(&self, now: Stamp, source: Handle) {
        self.began.store(now.0, Relaxed);
        self.source.store(source.0, Relaxed);
        // One writer, so a locked addition would be wasted.
        self.messages.store(self.messages.load(Relaxed) + 1, Relaxed);
    }

    #[inline]
    pub fn finish(&self, now: Stamp) {
        self.cpu_ns.store(self.cpu_ns.load(Relaxed) + now.0 - self.began.load(Relaxed), Relaxed);
        self.began.store(0, Relaxed);
    }

    pub fn source(&self) -> Handle {
        Handle(self.source.load(Relaxed))
    }
}

impl Service {
    pub(crate) fn new(node: Arc<Node>, handle: Handle, label: Box<str>) -> Service {
        Service {
            node,
            handle,
            label,
            last_session: AtomicI32::new(0),
            interrupter: OnceLock::new(),
            mailbox: Mailbox::new(),
            instance: SpinLock::new(None),
            activity: Activity::default(),
            ending: OnceLock::new(),
            names: Mutex::default(),
            unread_socket_bytes: AtomicUsize::new(0),
            native: NativeState::default(),
            recorder: Recorder::default(),
            entry: Entry::default(),
        }
    }

    /// The node that it runs on.
    #[inline]
    pub fn node(&self) -> &Arc<Node> {
        &self.node
    }

    /// Its address.
    #[inline]
    pub fn handle(&self) -> Handle {
        self.handle
    }

    /// Its module and the start of its parameter, such as `snlua agent` or `snlua snaxd bank`.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// How it ended, if it has. It may still be finishing its last message.
    pub fn ending(&self) -> Option<Ending> {
        self.ending.get().copied()
    }

    /// When the message being handled began.
    pub fn began(&self) -> Option<Stamp> {
        Some(Stamp(self.activity.began.load(Relaxed))).filter(|began| began.0 != 0)
    }

    /// Has the monitor stop the running code, as an endless loop, unless the limit is lifted within that time.
    pub fn set_time_limit(&self, limit: Option<Duration>) {
        self.activity.time_limit.store(limit.map_or(0, |limit| (self.node.clock.now() + limit).0), Relaxed);
    }

    /// The next session, from 1 to 2³¹ − 1 and round again. Only the service itself may ask.
    #[inline]
    pub fn new_session(&self) -> i32 {
        let session = self.last_session.load(Relaxed).checked_add(1).unwrap_or(1);
        self.last_session.store(session, Relaxed);
        session
    }

    /// Writes the sessions of the responses among the next few messages, and tells how many. It may miss some, so it
    /// serves only as a hint. Only the service itself may ask.
    pub fn peek_responses(&self, sessions: &mut [i32]) -> usize {
        let found = self.mailbox.peek(|next| {
            let responses = next.iter().take(sessions.len()).filter(|message| message.kind == Kind::RESPONSE);
            responses.zip(sessions).map(|(response, session)| *session = response.session).count()
        });
        found.unwrap_or(0)
    }

    /// Sets the way to reach the instance while it runs. Only the first counts.
    pub fn set_interrupter(&self, interrupter: Arc<dyn Interrupter>) {
        self.interrupter.get_or_init(|| interrupter);
    }

    pub(crate) fn interrupter(&self) -> Option<&dyn Interrupter> {
        self.interrupter.get().map(|interrupter| &**interrupter)
    }

    /// Answers a call as this service, from any thread.
    pub fn reply(&self, caller: Handle, session: i32, bytes: &[u8]) {
        _ = self.node.deliver(caller, Message::new(self.handle, Kind::RESPONSE, session, Body::copy(bytes)));
    }

    /// Logs a line as this service.
    pub fn log(&self, line: impl AsRef<[u8]>) {
        if self.is_logging_itself() {
            return crate::logger::write_to_stderr(self.handle, line.as_ref());
        }
        self.node.log(self.handle, line);
    }

    /// As [`Service::log`], for a line that nothing in `record` can break out of.
    pub fn log_record(&self, record: &crate::Record) {
        if self.is_logging_itself() {
            return crate::logger::write_to_stderr(self.handle, record.to_text().as_bytes());
        }
        self.node.log_record(self.handle, record);
    }

    /// A logger's complaints about its own lines would feed it for ever.
    fn is_logging_itself(&self) -> bool {
        self.activity.source() == self.handle && self.node.logger() == Some(self.handle)
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.handle, self.label)
    }
}
