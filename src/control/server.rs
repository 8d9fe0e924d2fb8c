//! The node's end: a thread that sleeps in `accept`, and one for each client.

use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{env, process, thread};

use skyloom_kernel::{Handle, Node};

use super::socket_file::SocketFile;
use super::{Identity, folder, wire};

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

/// Dropping it removes the socket.
pub struct Server {
    /// An error is for the log, which does not exist yet.
    socket: Result<Option<SocketFile>, String>,
    identity: Arc<Identity>,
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
        Ok(Server { socket, identity: identity.into() })
    }

    pub fn serve(&mut self, node: &Arc<Node>) {
        if let Ok(Some(socket)) = &self.socket {
            let (node, identity) = (node.clone(), self.identity.clone());
            let started = socket.listener.try_clone().and_then(|listener| {
                thread::Builder::new().name("control".into()).spawn(move || accept(&listener, &node, &identity))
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

fn accept(listener: &UnixListener, node: &Arc<Node>, identity: &Arc<Identity>) {
    // Each client's thread holds a clone.
    let seats = Arc::new(());
    for stream in listener.incoming() {
        let Ok(stream) = stream else {
            // Out of descriptors, most likely, which trying at once would not mend.
            thread::sleep(Duration::from_millis(100));
            continue;
        };
        if Arc::strong_count(&seats) > MAX_CLIENTS {
            let refusal = wire::refusal(format!("the node is already serving {MAX_CLIENTS} tools"));
            _ = wire::write_line(&stream, &refusal, REQUEST_PATIENCE);
            continue;
        }
        let (seat, node, identity) = (seats.clone(), node.clone(), identity.clone());
        let spawned = thread::Builder::new().name("control-client".into()).spawn(move || {
            serve_client(&stream, &node, &identity);
            drop(seat);
        });
        if let Err(error) = spawned {
            log::warn!("cannot start a thread for a tool: {error}");
        }
    }
}

fn serve_client(stream: &UnixStream, node: &Arc<Node>, identity: &Identity) {
    let reply = wire::read_line(stream, MAX_REQUEST_BYTES, REQUEST_PATIENCE)
        .map_err(|problem| format!("cannot read the request: {problem}"))
        .and_then(|line| wire::parse_request(&line))
        .map_or_else(wire::refusal, |request| super::answer(node, identity, request, stream));
    _ = wire::write_line(stream, &reply, REPLY_PATIENCE);
}
