//! How a message gets into a mailbox, and what its sender hears when it cannot.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::scheduler::{self, Pushed};
use crate::{Body, Handle, Kind, Message, Node, Origin, Service, logger, socket};

/// Where a message is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination<'a> {
    /// An address.
    Handle(Handle),
    /// A local name, without its dot.
    Local(&'a [u8]),
    /// A global name.
    Global(&'a [u8]),
}

impl<'a> Destination<'a> {
    /// Only this much of a global name counts.
    const GLOBAL_NAME_BYTES: usize = 16;

    /// Reads `:hex`, `.local` or a global name. Bad hex is [`Handle::NOBODY`].
    pub fn parse(text: &'a [u8]) -> Self {
        match text {
            [b':', hex @ ..] => {
                let number = str::from_utf8(hex).ok().and_then(|hex| u32::from_str_radix(hex.trim(), 16).ok());
                Destination::Handle(Handle(number.unwrap_or(0)))
            }
            [b'.', name @ ..] => Destination::Local(name),
            name => Destination::Global(&name[..name.len().min(Self::GLOBAL_NAME_BYTES)]),
        }
    }
}

impl Node {
    /// Sends a message. Gives it back if the destination is known not to exist; where that shows only later, a
    /// caller gets an error message instead.
    #[inline]
    pub fn send(&self, to: Destination, message: Message) -> Result<(), Message> {
        match to {
            Destination::Handle(handle) if self.is_remote(handle) => {
                self.bounce(handle, message, "the address is on another harbor; use skynet.cluster between nodes");
                Ok(())
            }
            Destination::Handle(handle) => self.deliver(handle, message),
            Destination::Local(name) => self.deliver(self.find_local(name).unwrap_or(Handle::NOBODY), message),
            Destination::Global(name) => {
                self.send_to_global(name, message);
                Ok(())
            }
        }
    }

    /// Sends a message to a service of this node, or gives it back.
    #[inline]
    pub fn deliver(&self, to: Handle, message: Message) -> Result<(), Message> {
        if let Some(service) = self.post(to, message)? {
            scheduler::schedule(self, service);
        }
        Ok(())
    }

    /// Puts a message in a mailbox. Gives the service if the caller now holds its turn.
    #[inline]
    fn post(&self, to: Handle, message: Message) -> Result<Option<Arc<Service>>, Message> {
        self.with_service(to, |service| {
            let Some(service) = service else { return Err(message) };
            if message.origin == Origin::Socket {
                service.unread_socket_bytes.fetch_add(socket::weight(&message), Relaxed);
            }
            match service.mailbox.push(message) {
                Pushed::Queued => Ok(None),
                Pushed::GotTurn => Ok(Some(service.clone())),
                Pushed::Refused(message) => Err(message),
            }
        })
    }

    pub(crate) fn deliver_or_bounce(&self, to: Handle, message: Message) {
        if let Err(message) = self.deliver(to, message) {
            self.bounce(to, message, "");
        }
    }

    /// Disposes of a message that `from` will never handle, and fails the call if it is one.
    pub fn bounce(&self, from: Handle, message: Message, reason: &str) {
        if message.origin == Origin::Socket {
            socket::discard(self, message);
        } else if message.may_be_call() {
            self.fail_call(from, message.source, message.session, reason.as_bytes());
        }
    }

    /// Tells `caller` that its call to `callee` has failed. An empty reason means that the callee has ended.
    pub fn fail_call(&self, callee: Handle, caller: Handle, session: i32, reason: &[u8]) {
        let body = if reason.is_empty() { Body::EMPTY } else { Body::copy(reason) };
        _ = self.deliver(caller, Message::new(callee, Kind::ERROR, session, body));
    }

    /// Sends a line to the log service, or to standard error if there is none.
    pub fn log(&self, source: Handle, line: impl AsRef<[u8]>) {
        if self.log_settings.is_json {
            return self.log_record(source, &logger::Record::plain(line.as_ref()));
        }
        self.send_line(source, line.as_ref(), Origin::Sent);
    }

    /// As [`Node::log`], for a line that nothing in `record` can break out of.
    pub fn log_record(&self, source: Handle, record: &logger::Record) {
        if self.log_settings.is_json {
            self.send_line(source, record.to_json(logger::wall_time(self), source).as_bytes(), Origin::JsonLine);
        } else {
            self.send_line(source, record.to_text().as_bytes(), Origin::Sent);
        }
    }

    fn send_line(&self, source: Handle, line: &[u8], origin: Origin) {
        let message = Message { origin, ..Message::new(source, Kind::TEXT, 0, Body::copy(line)) };
        if let Err(message) = self.deliver(self.logger().unwrap_or(Handle::NOBODY), message) {
            logger::write_to_stderr(source, &message.body);
        }
    }
}

/// Delivers many messages and wakes workers only at the end. Otherwise a worker would keep pace with the sender, and
/// fall asleep and be woken again between messages.
pub(crate) struct Batch<'a> {
    node: &'a Node,
    ready: Vec<Arc<Service>>,
}

impl<'a> Batch<'a> {
    pub fn new(node: &'a Node) -> Self {
        Batch { node, ready: Vec::new() }
    }

    pub fn deliver(&mut self, to: Handle, message: Message) -> Result<(), Message> {
        self.node.post(to, message).map(|service| self.ready.extend(service))
    }

    pub fn flush(&mut self) {
        self.ready.drain(..).for_each(|service| scheduler::schedule(self.node, service));
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
