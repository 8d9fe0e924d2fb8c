//! What a service owes to its callers, and how each debt ends in exactly one reply or one error.

use std::ffi::c_void;

use skyloom_kernel::{Body, Handle, Kind, Message};

use super::Books;
use crate::host::{Host, shortened};

/// A message, without the ownership of its body. The usual path gives it to no function that is not inlined: that would
/// put it in memory, and a copy from there stalls the processor.
#[derive(Clone, Copy)]
pub struct Incoming {
    pub buffer: (*mut c_void, usize),
    pub source: Handle,
    pub session: i32,
    pub kind: Kind,
    pub duty: Duty,
}

impl Incoming {
    #[inline]
    pub fn of(message: &Message) -> Incoming {
        let &Message { source, session, kind, .. } = message;
        let duty = match message.may_be_call() {
            true if message.is_call() => Duty::Reply,
            true => Duty::ReportFailure,
            false => Duty::None,
        };
        Incoming { buffer: message.body.as_raw(), source, session, kind, duty }
    }

    pub fn request(self) -> Request {
        Request { source: self.source, session: self.session, duty: self.duty, arrival: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Request {
    pub source: Handle,
    pub session: i32,
    pub duty: Duty,
    /// Orders the requests of one service.
    pub arrival: u64,
}

/// What the host does for a request that the Lua code leaves unanswered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    /// Nothing: it is not a call, or it was redirected and is another service's to answer.
    None,
    /// It may be a call, so an error is passed on, but a handler may end without a reply.
    ReportFailure,
    /// Somebody is waiting.
    Reply,
}

impl Host {
    /// Takes the request of the running task.
    #[inline]
    pub fn take_request(&self) -> Option<Request> {
        let task = self.scheduler.running.get()?;
        self.books(|books| books[task].request.take())
    }

    #[inline]
    pub fn current_request(&self) -> Option<Request> {
        let task = self.scheduler.running.get()?;
        self.books(|books| books[task].request)
    }

    /// Keeps a request for a responder. Those of callers that have ended go whenever the table would have to grow.
    pub fn defer(&self, request: Request) {
        self.books(|Books { deferred, .. }| {
            if deferred.len() == deferred.capacity() {
                deferred.retain(|_, request| self.service.node().is_alive(request.source));
                deferred.reserve(deferred.len());
            }
            deferred.insert(request.arrival, request);
        });
    }

    /// Tells whether the reply was delivered.
    #[inline]
    pub fn reply(&self, request: Request, body: Body) -> bool {
        let message = Message::new(self.service.handle(), Kind::RESPONSE, request.session, body);
        request.session != 0 && self.service.node().deliver_inline(request.source, message).is_ok()
    }

    pub fn fail_request(&self, request: Request, reason: &[u8]) {
        if matches!(request.duty, Duty::Reply | Duty::ReportFailure) {
            let reason = if reason.is_empty() { b"it raised an empty error" } else { shortened(reason) };
            self.service.node().fail_call(self.service.handle(), request.source, request.session, reason);
        }
    }

    #[cold]
    pub(super) fn forgot_reply(&self, request: Request) {
        let caller = self.service.node().describe(request.source);
        self.service.log(format!("Maybe forgot response session {} from {caller}", request.session));
        if self.runtime.strict_reply {
            self.fail_request(request, b"its handler ended without a reply");
        }
    }

    /// Fails every request that is being served or has been deferred, oldest first.
    pub fn fail_all_requests(&self, reason: &str) {
        let mut owed: Vec<_> = self.books(|books| {
            books
                .tasks
                .iter_mut()
                .filter_map(|(_, task)| task.request.take())
                .chain(books.deferred.drain().map(|(_, request)| request))
                .collect()
        });
        owed.sort_unstable_by_key(|request| request.arrival);
        owed.into_iter().for_each(|request| self.fail_request(request, reason.as_bytes()));
    }
}
