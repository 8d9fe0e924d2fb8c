//! The native service `skyloom_sqlite`: one SQLite connection, on a thread of its own so that no worker waits for a disk.
//!
//! A call has a list of steps and whether they write; `store/statements.lua` describes both them and the reply.

mod database;
mod job;

use std::ffi::OsStr;
use std::iter;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

use skyloom_kernel::{Instance, Message, Module, Service};

use crate::call_thread::{self, Calls};
use database::Database;
use job::{Job, Outcome};

/// Its parameter is the database's path.
pub struct SqliteModule;

impl Module for SqliteModule {
    fn launch(&self, service: &Arc<Service>, parameter: Option<&[u8]>) -> Result<Box<dyn Instance>, String> {
        let path = PathBuf::from(OsStr::from_bytes(parameter.ok_or("it needs the path of a database")?));
        call_thread::launch("sqlite", service, move |service, calls| serve(service, Database::open(&path), calls))
    }
}

/// The calls that have come during one commit share the next. A read goes ahead of it, unless its caller has a write
/// there: an entity that is loaded anew must find what its last stay has sent.
fn serve(service: &Service, database: Result<Database, String>, calls: &Calls) {
    let reply = |call: &Message, outcome: Outcome| service.reply(call.source, call.session, &outcome.pack());
    while let Ok(first) = calls.recv() {
        let (mut writers, mut writes, mut later_reads) = (Vec::<(Message, _)>::new(), Vec::new(), Vec::new());
        for (call, errand) in iter::once(first).chain(calls.try_iter()) {
            match (&database, Job::unpack(&call.body)) {
                (Err(problem), _) => reply(&call, Outcome::Failed(problem.clone())),
                (_, None) => reply(&call, Outcome::Failed("the request is not a list of steps".into())),
                (Ok(_), Some(job)) if job.writes => {
                    writers.push((call, errand));
                    writes.push(job);
                }
                (Ok(_), Some(job)) if writers.iter().any(|(writer, _)| writer.source == call.source) => {
                    later_reads.push((call, errand, job));
                }
                (Ok(database), Some(job)) => reply(&call, database.run(&job)),
            }
        }
        if let Ok(database) = &database {
            writers.iter().zip(database.commit(&writes)).for_each(|((call, _), outcome)| reply(call, outcome));
            later_reads.iter().for_each(|(call, _, job)| reply(call, database.run(job)));
        }
    }
}
