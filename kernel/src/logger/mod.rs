//! The stock log service. A thread of its own does the writing, so that a slow disk or pipe holds no worker.

mod output;
mod record;
mod settings;

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam::channel::{self, Receiver, Sender};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::{Handle, Instance, Kind, Message, Module, Node, Origin, Service};
use output::Output;
pub use output::append_to;
pub use record::{Field, Record};
pub use settings::LogSettings;

/// Past this many unwritten bytes, lines are counted instead of kept.
const MAX_BACKLOG: usize = 256 << 20;

/// The writer rests after each flush, so that lines in a burst share a write and need not wake it.
const REST: Duration = Duration::from_millis(1);

pub struct LoggerModule;

impl Module for LoggerModule {
    fn launch(&self, service: &Arc<Service>, parameter: Option<&[u8]>) -> Result<Box<dyn Instance>, String> {
        let path = parameter.filter(|path| !path.is_empty()).map(|path| PathBuf::from(OsStr::from_bytes(path)));
        let backlog = Arc::<Backlog>::default();
        let LogSettings { is_json, rotation, .. } = service.node().log_settings;
        let out = Output::open(path, rotation)?;
        let writer = Writer { out, is_json, zone: TimeZone::system(), backlog: backlog.clone() };
        let (sender, receiver) = channel::unbounded();
        let thread = thread::Builder::new().name("logger".into()).spawn(move || writer.run(&receiver));
        let thread = thread.map_err(|error| error.to_string())?;
        Ok(Box::new(Logger { service: service.clone(), backlog, writer: Some((sender, thread)) }))
    }
}

#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    dropped_lines: AtomicUsize,
}

type Entry = (Timestamp, Message);

fn weight(message: &Message) -> usize {
    size_of::<Entry>() + message.body.len()
}

struct Logger {
    service: Arc<Service>,
    backlog: Arc<Backlog>,
    writer: Option<(Sender<Entry>, JoinHandle<()>)>,
}

impl Instance for Logger {
    fn receive(&mut self, message: Message) {
        let node = self.service.node();
        if message.is_call() {
            node.fail_call(
                self.service.handle(),
                message.source,
                message.session,
                b"the stock logger answers no calls",
            );
        }
        match (message.kind, &self.writer) {
            (Kind::TEXT, _) if self.backlog.bytes.load(Relaxed) > MAX_BACKLOG => {
                self.backlog.dropped_lines.fetch_add(1, Relaxed);
            }
            (Kind::TEXT | Kind::SYSTEM, Some((sender, _))) => {
                self.backlog.bytes.fetch_add(weight(&message), Relaxed);
                _ = sender.send((wall_time(node), message));
            }
            _ => {}
        }
    }
}

impl Drop for Logger {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.writer.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}

struct Writer {
    out: Output,
    is_json: bool,
    zone: TimeZone,
    backlog: Arc<Backlog>,
}

impl Writer {
    fn run(mut self, entries: &Receiver<Entry>) {
        let mut failing = false;
        for (time, message) in entries {
            self.backlog.bytes.fetch_sub(weight(&message), Relaxed);
            let mut outcome = match message.kind {
                Kind::SYSTEM => self.out.reopen(),
                _ if message.origin == Origin::JsonLine => self.out.write_line(&[&message.body[..], b"\n"].concat()),
                _ => self.write(time, message.source, &message.body),
            };
            if entries.is_empty() {
                outcome = outcome.and_then(|()| self.catch_up(time));
                thread::sleep(REST);
            }
            if let (Err(error), false) = (&outcome, failing) {
                log::error!("cannot write the log: {error}");
            }
            failing = outcome.is_err();
        }
    }

    fn write(&mut self, time: Timestamp, source: Handle, text: &[u8]) -> io::Result<()> {
        if self.is_json {
            return self.out.write_line((Record::plain(text).to_json(time, source) + "\n").as_bytes());
        }
        let mut line = Vec::with_capacity(text.len() + 40);
        if self.out.is_file() {
            let local = self.zone.to_datetime(time);
            write!(line, "{}.{:02} ", local.strftime("%d/%m/%y %H:%M:%S"), local.millisecond() / 10)?;
        }
        write_line(&mut line, source, text);
        self.out.write_line(&line)
    }

    fn catch_up(&mut self, time: Timestamp) -> io::Result<()> {
        let dropped = self.backlog.dropped_lines.swap(0, Relaxed);
        if dropped > 0 {
            let notice = format!("dropped {dropped} lines, because the log was {} MiB behind", MAX_BACKLOG >> 20);
            self.write(time, Handle::NOBODY, notice.as_bytes())?;
        }
        self.out.flush()
    }
}

/// The time as `skynet.time()` tells it.
pub fn wall_time(node: &Node) -> Timestamp {
    let nanoseconds = i128::from(node.clock.start_time()) * 1_000_000_000 + i128::from(node.clock.now().0);
    Timestamp::from_nanosecond(nanoseconds).unwrap_or_default()
}

fn write_line(out: &mut Vec<u8>, source: Handle, text: &[u8]) {
    out.extend_from_slice(format!("[{source}] ").as_bytes());
    out.extend_from_slice(text);
    out.push(b'\n');
}

/// The last resort, for lines that no log service can take.
pub fn write_to_stderr(source: Handle, text: &[u8]) {
    let mut line = Vec::new();
    write_line(&mut line, source, text);
    _ = io::stderr().write_all(&line);
}
