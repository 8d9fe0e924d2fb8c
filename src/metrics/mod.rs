//! Prometheus metrics, at the address in the config key `metrics`.

mod http;
mod page;
mod process;
mod published;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use skyloom_kernel::{Handle, Node};

use crate::labels::service_name;

/// How long the port waits for a game that does not finish starting.
const BOOT_PATIENCE: Duration = Duration::from_secs(5);

/// Call it before the node boots, so that every service is counted.
pub fn prepare(node: &Node) {
    if address(node).is_some() {
        node.open_ledger(service_name, published::figure_names());
    }
}

/// No failure here stops the node: a Skynet game may have a key `metrics` of its own, even one that holds an address.
pub fn serve(node: &Arc<Node>) {
    let Some(address) = address(node) else {
        if node.env.get("metrics").is_some_and(|value| !value.is_empty() && value != b"false") {
            // The value is left out, since a game's own may hold a password.
            complain(node, "the config key metrics is not an address such as \"127.0.0.1:9100\"");
        }
        return;
    };
    let shared = node.clone();
    if let Err(error) = thread::Builder::new().name("metrics".into()).spawn(move || listen(&shared, address)) {
        complain(node, &format!("cannot start their thread: {error}"));
    }
}

fn address(node: &Node) -> Option<SocketAddr> {
    let value = String::from_utf8(node.env.get("metrics")?).ok()?;
    value.trim().replacen("localhost:", "127.0.0.1:", 1).parse().ok()
}

fn listen(node: &Arc<Node>, address: SocketAddr) {
    // A game that listens at that address itself gets there first.
    node.await_boot(BOOT_PATIENCE);
    if node.is_stopping() {
        return;
    }
    match TcpListener::bind(address).and_then(|listener| Ok((listener.local_addr()?, listener))) {
        Ok((address, listener)) => {
            node.log(Handle::NOBODY, format!("metrics are at http://{address}/metrics"));
            http::accept(&listener, node);
        }
        Err(error) => complain(node, &format!("cannot listen on {address}: {error}")),
    }
}

fn complain(node: &Node, problem: &str) {
    node.log(Handle::NOBODY, format!("no metrics are served: {problem}"));
}
