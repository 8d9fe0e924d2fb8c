use std::sync::Arc;
use std::thread;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use skyloom_kernel::{Body, Handle, Kind, Message, Node};
use skyloom_module::{Value, values};

/// SIGHUP reopens the log. SIGTERM and SIGINT stop the node; if one comes while it is stopping, the process ends at once.
/// SIGXFSZ is caught, so that a write past the limit on a file's size fails as on a full disk.
pub fn handle(node: &Arc<Node>) -> Result<(), String> {
    let node = node.clone();
    let watch = Signals::new([SIGHUP, SIGINT, SIGTERM, SIGXFSZ]).and_then(|mut signals| {
        thread::Builder::new().name("signals".into()).spawn(move || {
            let mut was_asked = false;
            for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
                if signal == SIGHUP {
                    node.reopen_log();
                } else if was_asked || node.is_stopping() {
                    _ = signal_hook::low_level::emulate_default_handler(signal);
                } else {
                    was_asked = true;
                    stop(&node, if signal == SIGINT { "SIGINT" } else { "SIGTERM" });
                }
            }
        })
    });
    watch.map(drop).map_err(|error| format!("cannot handle signals: {error}"))
}

/// If any service has a stop hook, `skyloom_stop` runs those and then stops the node.
fn stop(node: &Node, signal: &str) {
    node.log(Handle::NOBODY, format!("stopping on {signal}"));
    let request = Value::pack(&values!["stop"]).unwrap_or_default();
    let request = Message::new(Handle::NOBODY, Kind::LUA, 0, Body::copy(&request));
    if node.find_local(b"skyloom_stop").is_none_or(|service| node.deliver(service, request).is_err()) {
        node.stop(Ok(()));
    }
}
