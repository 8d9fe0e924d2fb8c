//! A call to a service from a thread that is not a worker. For its duration it has an address of its own.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use skyloom_kernel::{Body, Handle, Instance, Kind, Message, Node, Origin};
use skyloom_module::Value;

type Outcome = Result<Vec<Value>, String>;

const SESSION: i32 = 1;
const ENDED: &str = "the service has ended";

struct Inbox(Sender<Message>);

impl Instance for Inbox {
    fn receive(&mut self, message: Message) {
        _ = self.0.send(message);
    }
}

/// Blocks until the reply or the timeout. A call that timed out stays in the mailbox, and may still be served.
pub fn call(node: &Arc<Node>, callee: Handle, kind: Kind, values: &[Value], timeout: Duration) -> Outcome {
    let body = Body::copy(&Value::pack(values).map_err(|error| error.to_string())?);
    let (sender, inbox) = mpsc::channel();
    let caller = node.attach("control", Box::new(Inbox(sender)))?;
    let request = Message { source: caller.handle(), session: SESSION, kind, origin: Origin::Called, body };
    let sent = node.deliver(callee, request).map_err(|_| ENDED.into());
    let outcome = sent.and_then(|()| await_reply(&inbox, callee, timeout));
    node.detach(&caller);
    outcome
}

fn await_reply(inbox: &Receiver<Message>, callee: Handle, timeout: Duration) -> Outcome {
    let deadline = Instant::now() + timeout;
    loop {
        let reply = match inbox.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(reply) => reply,
            Err(RecvTimeoutError::Timeout) => return Err(format!("no reply within {} s", timeout.as_secs_f64())),
            Err(RecvTimeoutError::Disconnected) => return Err("the node is stopping".into()),
        };
        return match (reply.kind, reply.session) {
            (Kind::RESPONSE, SESSION) => Value::unpack(&reply.body).map_err(|error| error.to_string()),
            (Kind::ERROR, SESSION) if reply.body.is_empty() => Err(ENDED.into()),
            (Kind::ERROR, SESSION) => Err(String::from_utf8_lossy(&reply.body).into()),
            // The monitor's word that the source is dead.
            (Kind::ERROR, 0) if reply.source == callee => Err(ENDED.into()),
            _ => continue,
        };
    }
}
