//! Calls to services from a thread that is not a worker. For their duration it has an address of its own.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use skyloom_kernel::{Body, Handle, Instance, Kind, Message, Node, Origin};
use skyloom_module::Value;

type Outcome = Result<Vec<Value>, String>;

const ENDED: &str = "the service has ended";

struct Inbox(Sender<Message>);

impl Instance for Inbox {
    fn receive(&mut self, message: Message) {
        _ = self.0.send(message);
    }
}

/// Blocks until the reply or the timeout. A call that timed out stays in the mailbox, and may still be served.
pub fn call(node: &Arc<Node>, callee: Handle, kind: Kind, values: &[Value], timeout: Duration) -> Outcome {
    call_each(node, &[callee], kind, values, timeout)?.remove(0)
}

/// Makes the same call to all of `callees` at once, and gives the outcomes in their order.
pub fn call_each(
    node: &Arc<Node>,
    callees: &[Handle],
    kind: Kind,
    values: &[Value],
    timeout: Duration,
) -> Result<Vec<Outcome>, String> {
    let deadline = Instant::now() + timeout;
    let request = Value::pack(values).map_err(|error| error.to_string())?;
    let (sender, inbox) = mpsc::channel();
    let caller = node.attach("control", Box::new(Inbox(sender)))?;
    let send = |(&callee, session): (&Handle, i32)| {
        let body = Body::copy(&request);
        let call = Message { source: caller.handle(), session, kind, origin: Origin::Called, body };
        node.deliver(callee, call).err().map(|_| Err(ENDED.into()))
    };
    let mut outcomes: Vec<Option<Outcome>> = callees.iter().zip(1..).map(send).collect();

    let mut awaited = outcomes.iter().filter(|outcome| outcome.is_none()).count();
    let mut silence = format!("no reply within {} s", timeout.as_secs_f64());
    while awaited > 0 {
        let reply = match inbox.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(reply) => reply,
            Err(RecvTimeoutError::Timeout) => break,
            Err(RecvTimeoutError::Disconnected) => {
                silence = "the node is stopping".into();
                break;
            }
        };
        let index = match (reply.kind, reply.session) {
            // The monitor's word that the source is dead.
            (Kind::ERROR, 0) => callees.iter().position(|&callee| callee == reply.source),
            (Kind::RESPONSE | Kind::ERROR, 1..) => Some(reply.session as usize - 1),
            _ => None,
        };
        if let Some(outcome @ None) = index.and_then(|index| outcomes.get_mut(index)) {
            *outcome = Some(outcome_of(&reply));
            awaited -= 1;
        }
    }
    node.detach(&caller);
    Ok(outcomes.into_iter().map(|outcome| outcome.unwrap_or_else(|| Err(silence.clone()))).collect())
}

fn outcome_of(reply: &Message) -> Outcome {
    match reply.kind {
        Kind::RESPONSE => Value::unpack(&reply.body).map_err(|error| error.to_string()),
        _ if reply.body.is_empty() => Err(ENDED.into()),
        _ => Err(String::from_utf8_lossy(&reply.body).into()),
    }
}
