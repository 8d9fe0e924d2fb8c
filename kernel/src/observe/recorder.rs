//! `LOGON`: a record of the messages that one service receives, for debugging.

use std::ffi::OsStr;
use std::fmt::Write as _;
use std::fs::File;
use std::io::Write as _;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jiff::tz::TimeZone;
use parking_lot::Mutex;

use crate::{Message, Origin, Service, logger, native};

#[derive(Default)]
pub struct Recorder {
    /// Spares the lock in the usual case.
    on: AtomicBool,
    file: Mutex<Option<File>>,
}

impl Recorder {
    /// Begins the record, and gives a line for the log. Without the config key `logpath` it does nothing.
    pub fn start(&self, service: &Service) -> Option<String> {
        let node = service.node();
        let folder = node.env.get("logpath")?;
        let path = Path::new(OsStr::from_bytes(&folder)).join(format!("{:08x}.log", service.handle().0));
        let mut slot = self.file.lock();
        if slot.is_some() {
            return None;
        }
        let file = match logger::append_to(&path) {
            Ok(file) => slot.insert(file),
            Err(reason) => return Some(reason),
        };
        let date = TimeZone::system().to_datetime(logger::wall_time(node)).strftime("%a %b %e %H:%M:%S %Y");
        _ = writeln!(file, "open time: {} {date}", node.clock.ticks());
        self.on.store(true, Relaxed);
        Some(format!("recording the messages of {service} in {}", path.display()))
    }

    pub fn stop(&self, service: &Service) {
        self.on.store(false, Relaxed);
        if let Some(mut file) = self.file.lock().take() {
            _ = writeln!(file, "close time: {}", service.node().clock.ticks());
        }
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.on.load(Relaxed)
    }

    pub fn record(&self, service: &Service, message: &Message) {
        let hex = |bytes: &[u8]| {
            bytes
                .iter()
                .fold(String::new(), |mut hex, byte| write!(hex, "{byte:02x}").map(|()| hex).unwrap_or_default())
        };
        let line = if message.origin == Origin::Socket {
            let (head, data, text) = native::inspect_event(message);
            let content = data.map_or_else(|| format!("[{}]", text.escape_ascii()), hex);
            format!("[socket] {} {} {} {content}\n", head.kind, head.id, head.number)
        } else {
            let Message { source, kind, session, body, .. } = message;
            format!("{source} {} {session} {} {}\n", kind.0, service.node().clock.ticks(), hex(body))
        };
        if let Some(file) = &mut *self.file.lock() {
            _ = file.write_all(line.as_bytes());
        }
    }
}
