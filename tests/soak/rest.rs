//! With no client left, a node must come to hold no connection, no room, no mail and no call.

use std::fmt::Write;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use regex::Regex;
use serde_json::{Value, json};

use crate::Verdict;
use crate::gauges::sum;
use crate::node::{CONTROL, Node};
use crate::support::ROOT;

/// As `skyloom top` shows them.
fn coroutines(node: &Node, address: &str) -> io::Result<String> {
    let request = json!({ "Inspect": { "address": u32::from_str_radix(&address[1..], 16).unwrap() } });
    let mut control = node.connect(&CONTROL)?;
    control.ask(format!("{}\n", json!({ "version": env!("CARGO_PKG_VERSION"), "request": request })))?;
    let reply: Value = serde_json::from_str(&control.line()?)?;
    reply["Ok"].as_str().map(str::to_owned).ok_or_else(|| io::Error::other(reply.to_string()))
}

/// `LINK` is the one call that is meant to last: it fails when the callee ends. Only the caller's source tells it apart.
fn is_link(node: &Node, traceback: &str) -> bool {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^\s+(skyloom:)?(\S+\.lua):(\d+):").unwrap());
    PLACE.captures(traceback).is_some_and(|place| {
        let file = if place.get(1).is_some() { Path::new(ROOT).join(&place[2]) } else { node.path(&place[2]) };
        let source = fs::read_to_string(file).unwrap_or_default();
        source.lines().nth(place[3].parse::<usize>().unwrap() - 1).is_some_and(|line| line.contains(r#""LINK""#))
    })
}

/// Gives the number of coroutines that wait for anything but the clock, and a text with those in calls.
fn survey(node: &Node) -> io::Result<(u64, String)> {
    let (mut waiting, mut calls) = (0, String::new());
    for (address, script) in node.services()? {
        for group in coroutines(node, &address)?.split("\n\n").skip(1) {
            let (count, wait) = group.split_once(" in ").unwrap();
            if !wait.starts_with("sleep") && !wait.starts_with("timer") {
                waiting += count.parse::<u64>().unwrap();
            }
            if wait.starts_with("queue") || wait.starts_with("call") && !is_link(node, wait) {
                writeln!(calls, "{script} {address} has {group}").unwrap();
            }
        }
    }
    Ok((waiting, calls))
}

fn look(node: &Node) -> io::Result<Result<u64, (Verdict, String)>> {
    let (page, (waiting, calls)) = (node.scrape()?, survey(node)?);
    if !calls.is_empty() {
        return Ok(Err((Verdict::CallHung, calls)));
    }
    let held = [r#"sockets{kind="tcp"}"#, "socket_queued_bytes", "service_mailbox_messages", "rooms", "room_clients"];
    let held = held.map(|name| (name, sum(&page, &format!("skyloom_{name}"))));
    let is_at_rest = held.iter().all(|&(_, value)| value == 0);
    Ok(if is_at_rest { Ok(waiting) } else { Err((Verdict::NoRest, format!("{held:?}"))) })
}

/// Gives the number of coroutines that then wait for anything but the clock.
pub fn await_rest(node: &Node) -> Option<u64> {
    let began = Instant::now();
    loop {
        thread::sleep(Duration::from_millis(300));
        match look(node).unwrap_or_else(|error| Err((Verdict::NoRest, error.to_string()))) {
            Ok(waiting) => return Some(waiting),
            Err((verdict, detail)) if began.elapsed() > node.plan.deadline => {
                node.find(verdict, detail);
                return None;
            }
            Err(_) => {}
        }
    }
}
