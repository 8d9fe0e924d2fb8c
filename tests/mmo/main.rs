//! `examples/mmo`, played as its users play it.

#[path = "../../bench/load_bot"]
mod bot {
    pub mod games;
    pub mod link;
    pub mod swarm;
    pub mod tally;
}
mod client;
mod cluster;
mod load;
mod page;
mod rules;
#[path = "../support/mod.rs"]
mod support;

use client::Client;
use support::{Folder, Process};

/// The node of `make mmo`, with ports and a store of its own.
struct Game {
    node: Process,
    web_port: u16,
    tcp_port: u16,
    folder: Folder,
}

impl Game {
    fn start() -> Game {
        Game::start_in(Folder::new(), "")
    }

    fn start_in(folder: Folder, changes: &str) -> Game {
        let changes = format!(
            "web_address, tcp_address, entity_store = '127.0.0.1:0', '127.0.0.1:0', [[sqlite:{}/mmo.db]]
            thread, offer_ms = 2, 3600000
            {changes}",
            folder.path().display()
        );
        let node = folder.start_example("examples/mmo/config.lua", &changes);
        let port = |pattern| node.await_output(pattern).parse().unwrap();
        let (web_port, tcp_port) = (port(r"Play at http://127\.0\.0\.1:(\d+)/"), port(r"TCP clients: port (\d+)\)"));
        Game { node, web_port, tcp_port, folder }
    }

    fn enter(&self, name: &str) -> Client {
        Client::enter(self.tcp_port, name)
    }

    /// Stops the node in good order. An event's error is only logged, so the log must be free of them.
    #[track_caller]
    fn stop(self) -> Folder {
        self.node.stop();
        self.folder
    }

    fn crash(self) -> Folder {
        self.folder
    }
}
