//! The native service `skyloom_sqlite`: one SQLite connection, on a thread of its own so that no worker waits for a disk.
//!
//! A call has a list of steps and whether they write; `store/statements.lua` describes both them and the reply.

mod database;
mod job;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::{iter, thread};

use skyloom_kernel::{Body, Errand, Instance, Kind, Message, Module, Node, Service};

use database::Database;
use job::{Job, Outcome};

/// Its parameter is the database's path.
pub struct SqliteModule;

impl Module for SqliteModule {
    fn launch(&self, service: &Arc<Service>, parameter: Option<&[u8]>) -> Result<Box<dyn Instance>, String> {
        let path = PathBuf::from(OsStr::from_bytes(parameter.ok_or("it needs the path of a database")?));
        let ((sender, calls), node, service) = (channel(), service.node().clone(), service.clone());
        let serving = thread::Builder::new().name("sqlite".into());
        serving.spawn(move || serve(&service, Database::open(&path), &calls)).map_err(|error| error.to_string())?;
        Ok(Box::new(Mailbox(sender, node)))
    }
}

struct Mailbox(Sender<(Message, Errand)>, Arc<Node>);

impl Instance for Mailbox {
    fn receive(&mut self, message: Message) {
        if message.is_call() {
            _ = self.0.send((message, self.1.begin_errand()));
        }
    }
}

/// The calls that have come during one commit share the next.
fn serve(service: &Service, database: Result<Database, String>, calls: &Receiver<(Message, Errand)>) {
    let reply = |call: &Message, outcome: Outcome| {
        let response = Message::new(service.handle(), Kind::RESPONSE, call.session, Body::copy(&outcome.pack()));
        _ = service.node().deliver(call.source, response);
    };
    while let Ok(first) = calls.recv() {
        let (mut writers, mut writes) = (Vec::new(), Vec::new());
        for (call, errand) in iter::once(first).chain(calls.try_iter()) {
            match (&database, Job::unpack(&call.body)) {
                (Err(problem), _) => reply(&call, Outcome::Failed(problem.clone())),
                (_, None) => reply(&call, Outcome::Failed("the request is not a list of steps".into())),
                (Ok(database), Some(job)) if !job.writes => reply(&call, database.run(&job)),
                (Ok(_), Some(job)) => {
                    writers.push((call, errand));
                    writes.push(job);
                }
            }
        }
        if let Ok(database) = &database {
            writers.iter().zip(database.commit(&writes)).for_each(|((call, _), outcome)| reply(call, outcome));
        }
    }
}
