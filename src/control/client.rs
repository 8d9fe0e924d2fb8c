//! A tool's end: which node is meant, and how to ask it.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use super::request::{Identify, Identity, Request};
use super::{folder, socket_file, wire};
use crate::terminal::printable;

const MAX_REPLY_BYTES: usize = 1 << 30;
const SEND_PATIENCE: Duration = Duration::from_secs(5);
const WATCH_PERIOD: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Target {
    /// The node's pid, or the path of its control socket. By default, the node that was started in this folder
    #[arg(long, value_name = "PID|SOCKET")]
    node: Option<PathBuf>,
}

impl Target {
    /// The node that was named, or else that of this folder, or else the user's only one.
    pub fn find(&self) -> Result<Client, String> {
        self.named().unwrap_or_else(|| match <[Client; 1]>::try_from(living()) {
            Ok([only]) => Ok(only),
            Err(nodes) => of_this_folder(nodes),
        })
    }

    /// For what changes a node: never one of another folder, unless it was named.
    pub fn find_strictly(&self) -> Result<Client, String> {
        self.named().unwrap_or_else(|| of_this_folder(living()))
    }

    fn named(&self) -> Option<Result<Client, String>> {
        let name = self.node.as_ref()?;
        let Some(pid) = name.to_str().and_then(|name| name.parse::<u32>().ok()) else {
            return Some(Ok(Client { socket: name.clone() }));
        };
        let found = folder::sockets().into_iter().find(|(owner, path)| *owner == pid && !socket_file::is_dead(path));
        Some(found.map(|(_, socket)| Client { socket }).ok_or_else(|| none_found(&format!("no node has pid {pid}"))))
    }
}

fn living() -> Vec<Client> {
    let sockets = folder::sockets().into_iter().map(|(_, socket)| socket);
    sockets.filter(|socket| !socket_file::is_dead(socket)).map(|socket| Client { socket }).collect()
}

fn none_found(problem: &str) -> String {
    let places = folder::describe();
    format!("{problem}; looked {places}. If its config sets control_socket, give that path with --node")
}

fn of_this_folder(mut nodes: Vec<Client>) -> Result<Client, String> {
    if nodes.is_empty() {
        return Err(none_found("no node of this user is running"));
    }
    // All at once, so that suspended nodes cost one wait between them.
    let identities: Vec<Result<Identity, String>> = thread::scope(|scope| {
        let asking: Vec<_> = nodes.iter().map(|node| scope.spawn(move || node.ask(&Identify))).collect();
        asking.into_iter().map(|thread| thread.join().expect("asking never panics")).collect()
    });
    let here = env::current_dir().map_err(|error| format!("cannot tell which folder this is: {error}"))?;
    let is_here = |&index: &usize| identities[index].as_ref().is_ok_and(|node| Path::new(&node.folder) == here);
    let problem = match (0..nodes.len()).filter(is_here).collect::<Vec<_>>()[..] {
        [index] => return Ok(nodes.swap_remove(index)),
        [] => "no node was started in this folder",
        _ => "several nodes were started in this folder",
    };
    let describe = |(node, identity): (&Client, Result<Identity, String>)| match identity {
        Ok(Identity { pid, folder }) => format!("\n  --node {pid}  in {}", printable(&folder.to_string_lossy())),
        Err(problem) => format!("\n  --node {}  ({problem})", node.socket.display()),
    };
    Err(format!("{problem}; choose one:{}", nodes.iter().zip(identities).map(describe).collect::<String>()))
}

/// One node, which can be asked many times.
#[derive(Clone)]
pub struct Client {
    socket: PathBuf,
}

impl Client {
    pub fn is_gone(&self) -> bool {
        socket_file::is_dead(&self.socket)
    }

    /// An error is safe to print.
    pub fn ask<R: Request>(&self, request: &R) -> Result<R::Reply, String> {
        Self::receive(&self.send(request)?, request)
    }

    /// As [`Client::ask`], but once `has_had_enough` it stops sending, which the node takes as a wish for its reply.
    pub fn ask_until<R: Request>(
        &self,
        request: &R,
        has_had_enough: impl Fn() -> bool + Send,
    ) -> Result<R::Reply, String> {
        let stream = &self.send(request)?;
        thread::scope(|scope| {
            let (_waiting, waiter) = mpsc::channel::<()>();
            scope.spawn(move || {
                while !has_had_enough() && waiter.recv_timeout(WATCH_PERIOD) == Err(RecvTimeoutError::Timeout) {}
                _ = stream.shutdown(Shutdown::Write);
            });
            Self::receive(stream, request)
        })
    }

    fn send<R: Request>(&self, request: &R) -> Result<UnixStream, String> {
        let line = wire::request(R::NAME, request)?;
        let stream = socket_file::connect(&self.socket)
            .map_err(|error| format!("cannot reach a node at {}: {error}", self.socket.display()))?;
        // A node that refuses may close before it has read all. Its reason is then the better error.
        _ = wire::write_line(&stream, &line, SEND_PATIENCE);
        Ok(stream)
    }

    fn receive<R: Request>(stream: &UnixStream, request: &R) -> Result<R::Reply, String> {
        let line = wire::read_line(stream, MAX_REPLY_BYTES, request.patience())
            .map_err(|problem| format!("no reply from the node: {problem}"))?;
        serde_json::from_slice(&line)
            .unwrap_or_else(|error| Err(format!("the node's reply is malformed: {error}")))
            .map_err(|reason: String| reason.lines().map(printable).collect::<Vec<_>>().join("\n"))
    }
}
