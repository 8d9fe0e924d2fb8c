//! What a service can ask of the node.

use std::collections::HashMap;
use std::fmt;

use crate::port::{self, Port};
use crate::{Handle, Kind, Result, Value};

/// Where a message goes. Methods take a [`Handle`] or a `&str` for it.
#[derive(Clone, Copy, Debug)]
pub enum Address<'a> {
    /// A service's handle.
    Handle(Handle),
    /// A `".local"` name, a global name, or `":hex"`.
    Name(&'a str),
}

impl From<Handle> for Address<'_> {
    fn from(handle: Handle) -> Self {
        Address::Handle(handle)
    }
}

impl<'a> From<&'a str> for Address<'a> {
    fn from(name: &'a str) -> Self {
        Address::Name(name)
    }
}

impl fmt::Display for Address<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Address::Handle(handle) => handle.fmt(f),
            Address::Name(name) => name.fmt(f),
        }
    }
}

/// What to do when a reply, a failure or a timer arrives.
pub(crate) type Continuation<S> = Box<dyn FnOnce(&mut S, &mut Context<S>, Result<Vec<Value>>) -> Result<()> + Send>;

/// The service `S`'s link to the node.
pub struct Context<S> {
    pub(crate) port: Port,
    pub(crate) source: Handle,
    pub(crate) request: Option<Responder>,
    pub(crate) continuations: HashMap<i32, Continuation<S>>,
    pub(crate) exiting: bool,
}

impl<S> Context<S> {
    pub(crate) fn new(port: Port) -> Self {
        Context { port, source: Handle::NOBODY, request: None, continuations: HashMap::new(), exiting: false }
    }

    /// This service's address.
    pub fn handle(&self) -> Handle {
        self.port.handle()
    }

    /// The sender of the message being handled.
    pub fn source(&self) -> Handle {
        self.source
    }

    /// Hundredths of a second since the node started, as `skynet.now()`.
    pub fn now(&self) -> u64 {
        port::now()
    }

    /// Writes a line to the node's log.
    pub fn log(&self, text: impl fmt::Display) {
        self.port.log(&text.to_string());
    }

    /// A value from the config, or from `skynet.setenv`.
    pub fn getenv(&self, key: &str) -> Option<String> {
        self.port.command(c"GETENV", key)
    }

    /// Gives this service a local name, which starts with a dot.
    pub fn register(&self, name: &str) -> Result<()> {
        let registered = name.starts_with('.') && self.port.command(c"REG", name).is_some();
        if registered { Ok(()) } else { Err(format!("cannot register {name}: it is taken, or lacks the dot").into()) }
    }

    /// Ends this service once the current message has been handled and answered.
    pub fn exit(&mut self) {
        self.exiting = true;
    }

    /// Sends Lua values, and expects no reply. Fails if there is no such service.
    pub fn send<'a>(&self, to: impl Into<Address<'a>>, values: &[Value]) -> Result<()> {
        self.send_raw(to, Kind::LUA, 0, &Value::pack(values)?)
    }

    /// Sends bytes in any protocol. Fails if there is no such service.
    pub fn send_raw<'a>(&self, to: impl Into<Address<'a>>, kind: Kind, session: i32, bytes: &[u8]) -> Result<()> {
        let to = to.into();
        let sent = match to {
            Address::Handle(handle) => port::send(self.handle(), handle, kind, session, bytes),
            Address::Name(name) => port::send_to_name(self.handle(), name, kind, session, bytes),
        };
        if sent { Ok(()) } else { Err(format!("there is no service at {to}").into()) }
    }

    /// Calls a service with Lua values, and returns at once. `then` gets the reply or the failure in a later turn.
    /// Fails, without running `then`, if there is no such service.
    pub fn call<'a>(
        &mut self,
        to: impl Into<Address<'a>>,
        values: &[Value],
        then: impl FnOnce(&mut S, &mut Context<S>, Result<Vec<Value>>) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let session = self.port.new_session();
        self.send_raw(to, Kind::LUA, session, &Value::pack(values)?)?;
        self.continuations.insert(session, Box::new(then));
        Ok(())
    }

    /// Runs `then` after `ticks` hundredths of a second.
    pub fn timeout(&mut self, ticks: u32, then: impl FnOnce(&mut S, &mut Context<S>) -> Result<()> + Send + 'static) {
        let session = self.port.command(c"TIMEOUT", &ticks.to_string()).and_then(|session| session.parse().ok());
        let session = session.expect("TIMEOUT always gives a session");
        self.continuations.insert(session, Box::new(|service, context, _| then(service, context)));
    }

    /// Takes over the reply to the message being handled, so that it can be given later or from another thread.
    pub fn defer(&mut self) -> Responder {
        self.request.take().unwrap_or_else(|| Responder::new(self.handle(), self.source, 0))
    }
}

/// A reply that is still owed. Dropping it fails the call. For a message that was only sent, it does nothing.
#[derive(Debug)]
#[must_use = "dropping a Responder fails the call"]
pub struct Responder {
    service: Handle,
    caller: Handle,
    /// Zero once nothing is owed.
    session: i32,
}

impl Responder {
    pub(crate) fn new(service: Handle, caller: Handle, session: i32) -> Responder {
        Responder { service, caller, session }
    }

    /// Replies with Lua values. If they cannot be packed, the call fails.
    pub fn reply(self, values: &[Value]) {
        match Value::pack(values) {
            Ok(bytes) => self.reply_raw(&bytes),
            Err(error) => self.fail(error),
        }
    }

    /// Replies with bytes.
    pub fn reply_raw(mut self, bytes: &[u8]) {
        self.settle(Kind::RESPONSE, bytes);
    }

    /// Fails the call. The caller's error includes `reason`.
    pub fn fail(mut self, reason: impl fmt::Display) {
        self.settle(Kind::ERROR, reason.to_string().as_bytes());
    }

    /// Leaves the session unanswered, for one that is not a call or that another service will answer.
    pub fn ignore(mut self) {
        self.session = 0;
    }

    fn settle(&mut self, kind: Kind, bytes: &[u8]) {
        match std::mem::take(&mut self.session) {
            0 => {}
            session => _ = port::send(self.service, self.caller, kind, session, bytes),
        }
    }
}

impl Drop for Responder {
    fn drop(&mut self) {
        self.settle(Kind::ERROR, b"it ended, or dropped the request, without replying");
    }
}
