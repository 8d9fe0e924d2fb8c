//! What one service is doing, as text: where it runs if it is held by a message, or else what its coroutines wait for.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skyloom_kernel::{Handle, Kind, Node, Service};
use skyloom_module::{Table, Value, values};

use crate::control::{self, Request, Visit};
use crate::labels;

/// A service that has been in one message for this long is not sent another.
const HELD_AFTER: Duration = Duration::from_millis(250);
const LOCATE_PATIENCE: Duration = Duration::from_secs(1);
const CALL_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Serialize, Deserialize)]
pub struct Inspect {
    pub address: u32,
}

impl Request for Inspect {
    const NAME: &str = "Inspect";
    type Reply = String;

    fn answer(self, visit: &Visit) -> Result<String, String> {
        describe(visit.node, Handle(self.address))
    }
}

fn describe(node: &Arc<Node>, address: Handle) -> Result<String, String> {
    let service = node.find(address).ok_or("The service has ended.")?;
    if let Some(place) = where_it_is_held(&service) {
        return Ok(place);
    }
    // Native code might take the request for one of its own.
    if labels::script(&service).is_none() {
        return Ok("It is a native service, so it has no coroutines.".into());
    }
    match control::call(node, address, Kind::DEBUG, &values!["SKYLOOM_WAITING"], CALL_PATIENCE).as_deref() {
        Ok([Value::Integer(total), Value::Table(groups)]) => Ok(list_groups(node, *total, groups)),
        Ok(_) => Err("The service does not answer debug requests in the usual way.".into()),
        Err(problem) => where_it_is_held(&service).ok_or_else(|| {
            format!("The service did not say: {problem}. Messages in its mailbox: {}.", node.backlog(address))
        }),
    }
}

fn where_it_is_held(service: &Service) -> Option<String> {
    let began = service.began()?;
    let held_for = Some(service.node().clock.now().since(began)).filter(|&time| time >= HELD_AFTER)?;
    let place = match service.locate(began, LOCATE_PATIENCE) {
        Some(place) => String::from_utf8_lossy(&place).into_owned(),
        None if service.began() == Some(began) => "It gave no traceback, so it is likely in native code.".into(),
        None => return None,
    };
    Some(format!("It has been in one message for {:.1} s.\n\n{place}", held_for.as_secs_f64()))
}

/// The groups are those of `skyloom.private.debug.waiting`.
fn list_groups(node: &Node, total: i64, groups: &Table) -> String {
    let mut text = format!("Waiting coroutines: {total}");
    let mut unlisted = total;
    for group in (1..).map_while(|index: i64| groups.get(index).as_table()) {
        let field = |name: &str| String::from_utf8_lossy(group.get(name).as_bytes().unwrap_or_default());
        let count = group.get("count").as_integer().unwrap_or_default();
        let whom = match group.get("callee").as_integer() {
            Some(0) => " to a global name that nobody had".into(),
            Some(callee) => format!(" to {}", node.describe(Handle(callee as u32))),
            None => field("sockets").into_owned(),
        };
        text += &format!("\n\n{count} in {}{whom}\n{}", field("reason"), field("traceback"));
        unlisted = unlisted.saturating_sub(count);
    }
    if unlisted > 0 {
        text += &format!("\n\n{unlisted} more are not listed.");
    }
    text
}
