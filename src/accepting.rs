//! The loop of the small servers that must answer while every worker is stuck, and so have a thread for each client.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

/// Past `max_clients` at once, a newcomer goes to `refuse`, which must not wait.
pub fn serve_each<S: Send + 'static>(
    clients: impl Iterator<Item = io::Result<S>>,
    thread_name: &str,
    max_clients: usize,
    refuse: impl Fn(&S),
    serve: impl Fn(&S) + Send + Sync + 'static,
) {
    // Each client's thread holds a clone, which counts them.
    let serve = Arc::new(serve);
    for client in clients {
        match client {
            // Out of descriptors, most likely, which trying at once would not mend.
            Err(_) => thread::sleep(Duration::from_millis(100)),
            Ok(client) if Arc::strong_count(&serve) > max_clients => refuse(&client),
            Ok(client) => {
                let serve = serve.clone();
                let spawned = thread::Builder::new().name(thread_name.into()).spawn(move || {
                    serve(&client);
                    // Before the close, on which a client may come straight back.
                    drop(serve);
                });
                if let Err(error) = spawned {
                    log::warn!("cannot start a {thread_name} thread: {error}");
                }
            }
        }
    }
}
