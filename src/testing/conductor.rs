//! The thread that moves a test node's virtual time, keeps the real time limit, and passes on what the tester reports.
//! `lualib/skyloom/private/test/conductor.lua` makes its requests.

use std::mem;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use skyloom_kernel::{Body, Handle, Kind, Message, Node, Stamp};
use skyloom_module::{Value, values};

use super::desk::{Inbox, has_traceback};
use super::events::{self, Event, Marker, shortened};
use super::{MAX_TIMEOUT_MS, Options};

/// Virtual time ends after 100 years, far short of an overflow.
const END_OF_TIME: Stamp = Stamp(36_525 * 86_400 * 1_000_000_000);
const TICK_MS: u64 = 10;
/// The pause between looks at a busy node doubles from the one to the other.
const SHORTEST_PAUSE: Duration = Duration::from_micros(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);
/// How long a node that never settles gets to say what it is doing, and how long after a first traceback.
const INQUIRY: Duration = Duration::from_secs(5);
const INQUIRY_END: Duration = Duration::from_millis(500);
/// The least time for starting a node and loading a file, whatever a test gets.
const LOADING: Duration = Duration::from_secs(10);
const MAX_KEPT_ERRORS: usize = 1000;

pub struct Conductor<'a> {
    node: &'a Node,
    options: &'a Options,
    marker: Marker,
    inbox: Inbox,
    tester: Option<Handle>,
    limit: Duration,
    deadline: Instant,
    /// Whether the test has asked for time to pass as it really does.
    is_real_time: bool,
    /// Calls that are answered once the node has settled at that time.
    waits: Vec<(Stamp, Message)>,
    /// The call that is answered if a test runs out of time.
    alarm: Option<Message>,
    /// The uncaught errors that the tester has not yet fetched, each as its service and its log entry.
    errors: Vec<Value>,
    is_done: bool,
}

impl<'a> Conductor<'a> {
    pub fn new(node: &'a Node, options: &'a Options, marker: Marker, inbox: Inbox) -> Self {
        let limit = Duration::from_millis(options.timeout_ms).max(LOADING);
        Conductor {
            node,
            options,
            marker,
            inbox,
            tester: None,
            limit,
            deadline: Instant::now() + limit,
            is_real_time: false,
            waits: Vec::new(),
            alarm: None,
            errors: Vec::new(),
            is_done: false,
        }
    }

    /// Returns when the node has stopped.
    pub fn run(mut self) {
        let (mut pause, mut last_look) = (SHORTEST_PAUSE, Instant::now());
        while !self.is_done {
            if self.node.is_stopping() || self.tester.is_some_and(|tester| !self.node.is_alive(tester)) {
                return self.explain_loss();
            }
            if Instant::now() >= self.deadline {
                self.explain_timeout();
                break;
            }
            let passed = mem::replace(&mut last_look, Instant::now()).elapsed();
            let is_settled = self.node.is_settled();
            // Looked at second, since the desk may have forwarded something just before it fell idle.
            let message = self.inbox.take(Duration::ZERO);
            if self.is_real_time {
                self.pass(passed);
            }
            if message.is_none() && is_settled && self.step(passed.min(2 * LONGEST_PAUSE)) {
                pause = SHORTEST_PAUSE;
            }
            match message.or_else(|| self.inbox.take(pause)) {
                Some(message) => {
                    self.receive(message);
                    pause = SHORTEST_PAUSE;
                }
                None => pause = LONGEST_PAUSE.min(2 * pause),
            }
        }
        self.marker.send(&Event::End { is_complete: self.is_done });
        self.node.stop(Ok(()));
        _ = self.node.wait();
    }

    /// Does the next thing for a node that has settled, and tells whether that gave it work.
    fn step(&mut self, waited: Duration) -> bool {
        loop {
            let now = self.node.clock.time();
            if let Some(index) = self.waits.iter().position(|(until, _)| *until <= now) {
                let (_, call) = self.waits.remove(index);
                self.reply(&call, &[]);
                return true;
            }
            let wanted = self.waits.iter().map(|(until, _)| *until).min();
            if wanted.is_none() && self.is_real_time {
                return false;
            }
            // A jump would time out a peer that is only as slow as any other.
            if wanted.is_none() && self.node.has_peers() {
                self.pass(waited);
                return false;
            }
            let next_timer = self.node.next_timer().filter(|&time| time <= END_OF_TIME);
            let Some(next) = next_timer.into_iter().chain(wanted).min() else { return false };
            if self.node.move_time_to(next) {
                return true;
            }
        }
    }

    /// Lets some time pass, but not beyond the next timer, so that what that sets off comes before the one after.
    fn pass(&self, duration: Duration) {
        let time = self.node.clock.time() + duration;
        let next_timer = self.node.next_timer().filter(|_| !self.is_real_time);
        self.node.move_time_to(next_timer.map_or(time, |next| next.min(time)));
    }

    fn receive(&mut self, message: Message) {
        if message.kind == Kind::TEXT {
            return self.log(&message);
        }
        let request = Value::unpack(&message.body).unwrap_or_default();
        let is_testers = message.kind == Kind::LUA && *self.tester.get_or_insert(message.source) == message.source;
        let name = request.first().filter(|_| is_testers).and_then(Value::as_str).unwrap_or_default();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        match (name, request.get(1..).unwrap_or_default()) {
            ("plan", []) => {
                let file = Value::String(self.options.paths[0].as_os_str().as_bytes().into());
                let filter = self.options.filter.clone().unwrap_or_default();
                self.reply(&message, &values![file, filter, self.options.child_after]);
            }
            ("alarm", []) => self.alarm = Some(message),
            ("begin", [Value::Integer(number), Value::String(name)]) => {
                self.marker.send(&Event::Begin { number: *number, name: shortened(&text(name)) });
                self.set_limit(self.options.timeout_ms);
                self.is_real_time = false;
                // On a whole tick, a timer of 100 ticks takes exactly 1,000 ms.
                let ms = self.node.clock.time().0.div_ceil(1_000_000).next_multiple_of(TICK_MS);
                self.waits.push((Stamp(0) + Duration::from_millis(ms), message));
            }
            ("advance", [Value::Integer(ms @ 0..)]) => {
                let until = self.node.clock.time() + Duration::from_millis(*ms as u64);
                if until > END_OF_TIME {
                    return self.refuse(&message, "virtual time ends after 100 years");
                }
                self.waits.push((until, message));
            }
            ("errors", []) => {
                let errors = mem::take(&mut self.errors);
                self.reply(&message, &errors);
            }
            ("limit", [Value::Integer(ms @ 1..)]) => self.set_limit(MAX_TIMEOUT_MS.min(*ms as u64)),
            ("real_time", []) => self.is_real_time = true,
            ("problem", [Value::String(problem)]) => self.marker.send_problem(&text(problem)),
            ("skip", [Value::String(reason)]) => self.marker.send(&Event::Skip(shortened(&text(reason)))),
            ("done", []) => self.is_done = true,
            _ => self.refuse(&message, "the logger of a test answers no calls"),
        }
    }

    fn set_limit(&mut self, ms: u64) {
        self.limit = Duration::from_millis(ms);
        self.deadline = Instant::now() + self.limit;
        self.marker.send(&Event::Limit(ms));
    }

    fn log(&mut self, entry: &Message) {
        let text = String::from_utf8_lossy(&entry.body);
        events::write(format!("[{}] {text}\n", entry.source).as_bytes());
        if has_traceback(entry) && !is_trace(entry) && self.errors.len() < 2 * MAX_KEPT_ERRORS {
            self.errors.extend(values![self.node.describe(entry.source), text.into_owned()]);
        }
    }

    fn reply(&self, call: &Message, values: &[Value]) {
        let body = Body::copy(&Value::pack(values).unwrap_or_default());
        _ = self.node.deliver(call.source, Message::new(self.desk(), Kind::RESPONSE, call.session, body));
    }

    fn refuse(&self, call: &Message, reason: &str) {
        if call.is_call() {
            self.node.fail_call(self.desk(), call.source, call.session, reason.as_bytes());
        }
    }

    fn desk(&self) -> Handle {
        self.node.find_local(b"logger").unwrap_or_default()
    }

    fn explain_loss(mut self) {
        let was_stopping = self.node.is_stopping();
        self.node.stop(Ok(()));
        let outcome = self.node.wait();
        while let Some(message) = self.inbox.take(Duration::ZERO) {
            self.receive(message);
        }
        self.marker.send_problem(&match outcome {
            Err(reason) => format!("the node stopped: {reason}"),
            Ok(()) if was_stopping => "the node was stopped, as by skynet.abort".into(),
            Ok(()) => "the service that runs the tests was ended, as by skynet.exit or skynet.kill".into(),
        });
        self.marker.send(&Event::End { is_complete: false });
    }

    /// The services that are running log where they are, and the tester says who waits for what.
    fn explain_timeout(&mut self) {
        self.marker.send_problem(&format!("it has not finished in {} ms of real time", self.limit.as_millis()));
        if self.node.has_peers() && self.waits.is_empty() && !self.is_real_time {
            self.marker.send_problem("a connection is open, so time passes at its real pace; test.advance skips it");
        }
        let mut silent = self.node.trace_running();
        self.alarm.take().inspect(|alarm| self.reply(alarm, &[]));
        let mut end = Instant::now() + INQUIRY;
        while Instant::now() < end {
            let is_settled = self.node.is_settled();
            match self.inbox.take(LONGEST_PAUSE) {
                Some(message) if is_trace(&message) => {
                    self.marker.send_problem(&String::from_utf8_lossy(&message.body));
                    silent.retain(|service| service.handle() != message.source);
                    end = end.min(Instant::now() + INQUIRY_END);
                }
                // The test may yet finish, but the next must not begin in this node.
                Some(message) if message.is_call() => {}
                Some(message) => self.receive(message),
                None if is_settled => return,
                None => {}
            }
        }
        for service in silent.iter().filter(|service| service.began().is_some()) {
            self.marker.send_problem(&format!("{service} is still running"));
        }
    }
}

/// Whether this is a service's answer to the question of where it is running.
fn is_trace(entry: &Message) -> bool {
    let text = String::from_utf8_lossy(&entry.body);
    let first_line = text.lines().next().unwrap_or_default();
    entry.kind == Kind::TEXT && text.starts_with(&entry.source.to_string()) && first_line.contains(") is running at ")
}
