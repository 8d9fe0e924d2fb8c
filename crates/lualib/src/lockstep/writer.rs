//! The native service `skyloom_replays`, which writes files on a thread of its own so that no worker waits for a disk.
//!
//! A call has a path, an offset, bytes, and whether they are the last. The reply is nothing, or the problem. Offset 0
//! creates the file. No file stays open, so a room costs no descriptor, and a failed write can simply be repeated.
//! A call with a path alone removes the file.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use skyloom_kernel::{Instance, Message, Module, Service};
use skyloom_module::Value;

use crate::call_thread;

pub struct ReplayWriterModule;

impl Module for ReplayWriterModule {
    fn launch(&self, service: &Arc<Service>, _: Option<&[u8]>) -> Result<Box<dyn Instance>, String> {
        call_thread::launch("replays", service, |service, calls| {
            calls.iter().for_each(|(call, _errand)| serve(service, &call));
        })
    }
}

fn serve(service: &Service, call: &Message) {
    let outcome = match Value::unpack(&call.body).as_deref() {
        Ok([Value::String(path), Value::Integer(offset @ 0..), Value::String(bytes), Value::Boolean(is_last)]) => {
            write(Path::new(OsStr::from_bytes(path)), *offset as u64, bytes, *is_last)
        }
        Ok([Value::String(path)]) => fs::remove_file(OsStr::from_bytes(path)),
        _ => Err(io::Error::other("the request is neither a write nor a removal")),
    };
    let problem = outcome.err().map(|error| Value::from(error.to_string()));
    service.reply(call.source, call.session, &Value::pack(problem.as_slice()).unwrap_or_default());
}

fn write(path: &Path, offset: u64, bytes: &[u8], is_last: bool) -> io::Result<()> {
    let is_new = offset == 0;
    if let (true, Some(folder)) = (is_new, path.parent()) {
        fs::create_dir_all(folder)?;
    }
    let file = File::options().write(true).create_new(is_new).open(path)?;
    let written = file.write_all_at(bytes, offset).and_then(|()| if is_last { file.sync_data() } else { Ok(()) });
    if written.is_err() && is_new {
        // It would stand in the way of another try.
        _ = fs::remove_file(path);
    }
    written
}
