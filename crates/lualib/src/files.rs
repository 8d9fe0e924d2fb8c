//! The native service `skyloom_files`, which reads files on threads of its own so that no worker waits for a disk.
//!
//! `lualib/skyloom/private/web/files.lua` describes the call and the reply.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use memchr::memmem;
use skyloom_kernel::{BlockingPool, Instance, Message, Module, Service};
use skyloom_module::{Value, values};

pub struct FilesModule;

impl Module for FilesModule {
    fn launch(&self, service: &Arc<Service>, _: Option<&[u8]>) -> Result<Box<dyn Instance>, String> {
        // Not the node's pool, where a crowd of downloads would hold up the look-ups of names.
        Ok(Box::new(Reader { service: service.clone(), pool: BlockingPool::default() }))
    }
}

struct Reader {
    service: Arc<Service>,
    pool: BlockingPool,
}

impl Instance for Reader {
    fn receive(&mut self, call: Message) {
        if !call.is_call() {
            return;
        }
        let (service, caller, session) = (self.service.clone(), call.source, call.session);
        let reply = move |service: &Service, outcome: io::Result<Vec<Value>>| {
            let values = outcome.unwrap_or_else(|error| match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => values!["missing"],
                _ => values!["failed", error.to_string()],
            });
            service.reply(caller, session, &Value::pack(&values).unwrap_or_default());
        };
        let errand = service.node().begin_errand();
        let job = move || {
            reply(&service, serve(&call));
            drop(errand);
        };
        if let Err(error) = self.pool.run(job) {
            reply(&self.service, Err(error));
        }
    }
}

fn serve(call: &Message) -> io::Result<Vec<Value>> {
    match Value::unpack(&call.body).as_deref() {
        Ok([Value::String(folder), Value::String(name), Value::Integer(limit @ 0..), Value::String(known)]) => {
            read(Path::new(OsStr::from_bytes(folder)), Path::new(OsStr::from_bytes(name)), *limit as u64, known)
        }
        _ => Err(io::Error::other("the request is not a read")),
    }
}

fn read(folder: &Path, name: &Path, limit: u64, known_tags: &[u8]) -> io::Result<Vec<Value>> {
    let folder =
        folder.canonicalize().map_err(|error| io::Error::other(format!("its folder cannot be opened: {error}")))?;
    let path = folder.join(name).canonicalize()?;
    // Judged once the links have been followed, since those can lead anywhere.
    let is_shown = |inner: &Path| inner.iter().all(|part| !part.as_bytes().starts_with(b"."));
    if !path.strip_prefix(&folder).is_ok_and(is_shown) {
        return Err(ErrorKind::NotFound.into());
    }
    // Before it is opened, since opening a pipe waits for a writer.
    let kind = fs::metadata(&path)?.file_type();
    if !kind.is_file() {
        return Ok(values![if kind.is_dir() { "folder" } else { "missing" }]);
    }
    let file = File::open(&path)?;
    let metadata = file.metadata()?;
    let tag = format!("\"{:x}-{:x}-{:x}\"", metadata.len(), metadata.ctime(), metadata.ctime_nsec());
    if known_tags == b"*" || memmem::find(known_tags, tag.as_bytes()).is_some() {
        return Ok(values!["same", tag]);
    }
    let mut bytes = Vec::new();
    if metadata.len() <= limit {
        bytes.reserve_exact(metadata.len() as usize);
        // It may be growing.
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if metadata.len().max(bytes.len() as u64) > limit {
        return Err(io::Error::other(format!("it is over the limit of {limit} bytes")));
    }
    Ok(vec!["read".into(), tag.into(), Value::String(bytes)])
}
