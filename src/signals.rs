use std::sync::Arc;
use std::thread;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use skyloom_kernel::{Handle, Node};

/// SIGHUP reopens the log. SIGTERM and SIGINT stop the node; if one comes while it is stopping, the process ends at once.
pub fn handle(node: &Arc<Node>) -> Result<(), String> {
    let node = node.clone();
    let watch = Signals::new([SIGHUP, SIGINT, SIGTERM]).and_then(|mut signals| {
        thread::Builder::new().name("signals".into()).spawn(move || {
            for signal in &mut signals {
                if signal == SIGHUP {
                    node.reopen_log();
                } else if node.is_stopping() {
                    _ = signal_hook::low_level::emulate_default_handler(signal);
                } else {
                    node.log(
                        Handle::NOBODY,
                        if signal == SIGINT { "stopping on SIGINT" } else { "stopping on SIGTERM" },
                    );
                    node.stop(Ok(()));
                }
            }
        })
    });
    watch.map(drop).map_err(|error| format!("cannot handle signals: {error}"))
}
