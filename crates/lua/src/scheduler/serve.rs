//! Starting a task for a request.

use std::ffi::c_void;
use std::io::Write;

use skyloom_kernel::{Handle, Kind};

use super::{Duty, Incoming, Outcome, Request, TaskId};
use crate::api::protocol;
use crate::host::Host;
use crate::vm::{Stack, Type, entry};

/// How many senders' trace tags may wait for their requests.
const MAX_ANNOUNCED_TAGS: usize = 1024;

impl Host {
    #[inline(always)]
    pub(super) fn task_to_serve(&self, driver: Stack, incoming: Incoming) -> Option<TaskId> {
        let Some((id, thread)) = self.idle_task(driver) else {
            let request = incoming.request();
            self.service.log(format!("not enough memory for a message from {}", request.source));
            self.fail_request(request, b"not enough memory");
            return None;
        };
        let may_trace = self.books(|books| {
            books.arrivals += 1;
            let request = Request { arrival: books.arrivals, ..incoming.request() };
            books[id].request = (incoming.kind != Kind::RESPONSE).then_some(request);
            books[id].source = Some(incoming.source);
            !books.announced_tags.is_empty() || !books.forced_tracing.is_empty()
        });
        if may_trace {
            self.continue_trace(id, incoming.source, incoming.kind);
        }
        thread.push(entry(handle_request));
        Some(id)
    }

    pub(super) fn announce_tag(&self, driver: Stack, source: Handle, (pointer, size): (*mut c_void, usize)) {
        let tag = driver.view_block(pointer, size).unwrap_or_default();
        self.books(|books| {
            if books.announced_tags.len() >= MAX_ANNOUNCED_TAGS {
                books.announced_tags.clear();
            }
            books.announced_tags.insert(source, tag.into());
        });
    }

    #[cold]
    fn continue_trace(&self, id: TaskId, source: Handle, kind: Kind) {
        let (announced, forced) = self.books(|books| {
            let forced = books.forced_tracing.iter().find(|(forced, _)| *forced == kind).map(|(_, on)| *on);
            (books.announced_tags.remove(&source), forced)
        });
        let tag = match (announced, forced) {
            (_, Some(false)) | (None, None) => return,
            (announced, _) => announced.unwrap_or_else(|| self.new_trace_tag()),
        };
        self.log_trace(&tag, b"request");
        self.books(|books| books[id].trace_tag = Some(tag));
    }

    /// The running task's tag.
    #[inline(always)]
    pub fn trace_tag(&self) -> Option<Box<[u8]>> {
        let task = self.scheduler.running.get()?;
        self.books(|books| books[task].trace_tag.as_deref().map(Box::from))
    }

    pub fn new_trace_tag(&self) -> Box<[u8]> {
        let number = self.books(|books| {
            books.traces += 1;
            books.traces
        });
        format!("{}-{number}", self.service.handle()).into_bytes().into()
    }

    pub fn log_trace(&self, tag: &[u8], text: &[u8]) {
        let mut line = [b"<TRACE ", tag].concat();
        _ = write!(line, "> {} ", self.service.node().clock.now().0);
        self.service.log([&line, text].concat());
    }
}

/// The body of a request's task. The message is unpacked in here, where an error is the task's own.
fn handle_request(stack: Stack) -> i32 {
    let host = stack.host();
    let Outcome::Message(incoming) = host.scheduler.outcome.get() else { unreachable!("a request starts this task") };
    stack.push_anchored(host.scheduler.protocols.get());
    let is_known = stack.push_item(1, incoming.kind.0.into()) == Type::Table;
    if incoming.kind == Kind::RESPONSE || !is_known || stack.push_keyed(2, host.runtime.keys.dispatch) == Type::Nil {
        return handle_unexpected(stack, incoming, is_known);
    }
    let arguments = stack.push((incoming.session, incoming.source)) + protocol::unpack(stack, 2, incoming.buffer);
    stack.finish_by_calling(arguments)
}

#[cold]
fn handle_unexpected(stack: Stack, incoming: Incoming, is_known: bool) -> i32 {
    let host = stack.host();
    let request = host.take_request();
    stack.push_anchored(host.scheduler.fallbacks.get());
    let fallback = stack.push_field(-1, if incoming.kind == Kind::RESPONSE { c"response" } else { c"request" });
    if request.is_some_and(|request| request.duty != Duty::None) || fallback == Type::Nil {
        let reason = format!("it has no handler for messages of type {}", incoming.kind.0);
        request.inspect(|&request| host.fail_request(request, reason.as_bytes()));
        return 0;
    }
    let mut arguments = stack.push((incoming.session, incoming.source, incoming.buffer));
    if incoming.kind != Kind::RESPONSE {
        if is_known {
            _ = stack.push_field(2, c"name")
        } else {
            _ = stack.push(i32::from(incoming.kind.0))
        }
        arguments += 1;
    }
    stack.finish_by_calling(arguments)
}
