//! The node's end: a thread that sleeps in `accept`, and one for each client.

use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{env, process, thread};

use skyloom_kernel::{Handle, Node};

use super::request::{Identity, Request, Visit};
use super::socket_file::SocketFile;
use super::{folder, wire};
use crate::accepting;

const MAX_CLIENTS: usize = 16;
const MAX_REQUEST_BYTES: usize = 1 << 20;
const REQUEST_PATIENCE: Duration = Duration::from_secs(5);
const REPLY_PATIENCE: Duration = Duration::from_secs(30);

/// The config key `control_socket`.
pub enum Setting {
    Default,
    At(PathBuf),
    Off,
}

/// A sort of request that the node answers.
pub struct Route {
    name: &'static str,
    /// From its fields to the line of its reply.
    answer: fn(serde_json::Value, &Visit) -> Vec<u8>,
}

impl Route {
    pub const fn of<R: Request>() -> Route {
        Route {
            name: R::NAME,
            answer: |fields, visit| {
                let request = serde_json::from_value::<R>(fields).map_err(wire::malformed);
                wire::reply(request.and_then(|request| request.answer(visit)))
            },
        }
    }
}

/// Dropping it removes the socket.
pub struct Server {
    /// An error is for the log, which does not exist yet.
    socket: Result<Option<SocketFile>, String>,
    identity: Identity,
}

impl Server {
    /// Fails only for a path that the config asks for.
    pub fn bind(setting: Setting) -> Result<Server, String> {
        let socket = match setting {
            Setting::Default => folder::bind().map(Some),
            Setting::At(path) => {
                Ok(Some(SocketFile::bind(&path).map_err(|problem| format!("control_socket: {problem}"))?))
            }
            Setting::Off => Ok(None),
        };
        let identity = Identity { pid: process::id(), folder: env::current_dir().unwrap_or_default().into() };
        Ok(Server { socket, identity })
    }

    pub fn serve(&mut self, node: &Arc<Node>, routes: &'static [Route]) {
        if let Ok(Some(socket)) = &self.socket {
            let (node, identity) = (node.clone(), self.identity.clone());
            let started = socket.listener.try_clone().and_then(|listener| {
                thread::Builder::new().name("control".into()).spawn(move || accept(&listener, node, identity, routes))
            });
            if let Err(error) = started {
                self.socket = Err(format!("cannot start its thread: {error}"));
            }
        }
        if let Err(problem) = &self.socket {
            node.log(Handle::NOBODY, format!("no control socket, so tools cannot reach this node: {problem}"));
        }
    }
}

fn accept(listener: &UnixListener, node: Arc<Node>, identity: Identity, routes: &'static [Route]) {
    let refusal = wire::refusal(format!("the node is already serving {MAX_CLIENTS} tools"));
    let refuse = |client: &UnixStream| _ = wire::write_line(client, &refusal, REQUEST_PATIENCE);
    accepting::serve_each(listener.incoming(), "control-client", MAX_CLIENTS, refuse, move |client| {
        let reply = answer(&Visit { node: &node, identity: &identity, client }, routes).unwrap_or_else(wire::refusal);
        _ = wire::write_line(client, &reply, REPLY_PATIENCE);
    });
}

fn answer(visit: &Visit, routes: &[Route]) -> Result<Vec<u8>, String> {
    let line = wire::read_line(visit.client, MAX_REQUEST_BYTES, REQUEST_PATIENCE)
        .map_err(|problem| format!("cannot read the request: {problem}"))?;
    let (name, fields) = wire::parse_request(&line)?;
    let route = routes.iter().find(|route| route.name == name).ok_or(format!("there is no request `{name}`"))?;
    Ok((route.answer)(fields, visit))
}
