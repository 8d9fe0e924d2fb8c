//! Gateways through the ends of their nodes, across two nodes, and from a real browser.

#[path = "../support/mod.rs"]
mod support;

use support::browser::Browser;
use support::entity_cluster::{Cluster, await_that};
use support::pages::serve_pages;
use support::ports::free_port;
use support::servers::Engine;
use support::{Folder, Process, ROOT};

fn paths() -> String {
    let folders = ["gateway", "cases/gateway", "conformance/lib", "fixtures/bank"];
    let path = folders.map(|folder| format!("{ROOT}/tests/{folder}/?.lua")).join(";");
    format!("lua_path = '{path}' luaservice = lua_path")
}

/// A node's config lines, and its gateway's addresses.
struct Game {
    config: String,
    tcp: String,
    websocket: String,
}

impl Game {
    fn new() -> Game {
        let (tcp, websocket) = (free_port(), free_port());
        let ports = format!("tcp_port = {tcp} websocket_port = {websocket}");
        Game {
            config: format!("{} {ports} thread = 2 start = 'game' entities = 'hero,account'", paths()),
            tcp: format!("tcp://127.0.0.1:{tcp}"),
            websocket: format!("ws://127.0.0.1:{websocket}"),
        }
    }

    fn folder(&self) -> Folder {
        Folder::new().with("config.lua", &self.config)
    }
}

/// A node of clients.
struct Clients {
    process: Process,
    _folder: Folder,
}

impl Clients {
    fn start(script: &str, addresses: &[&str]) -> Clients {
        let config = format!("{} thread = 2 start = '{script}' addresses = '{}'", paths(), addresses.join(" "));
        let folder = Folder::new().with("config.lua", config);
        Clients { process: folder.start(), _folder: folder }
    }

    fn count(&self, text: &str) -> usize {
        let output = self.process.output();
        assert!(!output.contains("WRONG") && !output.contains("stack traceback"), "{output}");
        output.matches(text).count()
    }

    /// For `earners.lua`. The first round may have been under way before.
    #[track_caller]
    fn await_progress(&self) {
        let before = self.count("round ");
        await_that("every client has got further", || self.count("round ") >= before + 2);
    }
}

#[test]
fn sigterm_answers_the_running_call_and_the_session_goes_on_after_a_restart() {
    let game = Game::new();
    let folder = game.folder();
    let (node, clients) = (folder.start(), Clients::start("stopped", &[&game.websocket]));
    node.await_output("it is running");
    node.stop().expect_no("has not finished");
    let _node = folder.start();
    clients.process.wait().expect(0, &["CASE PASSED"]);
}

#[test]
fn commands_run_once_through_kills_and_restarts() {
    let game = Game::new();
    let folder = game.folder();
    let clients = Clients::start("earners", &[&game.tcp, &game.websocket]);
    for signal in [libc::SIGKILL, libc::SIGTERM, libc::SIGKILL, libc::SIGKILL, libc::SIGTERM] {
        let node = folder.start();
        clients.await_progress();
        node.signal(signal);
        node.wait().expect_no("traceback");
    }
}

#[test]
fn clients_move_between_nodes_that_stop_lose_etcd_or_are_killed() {
    let Some(mut cluster) = Cluster::new(Engine::MariaDb, 1) else { return };
    let games = [Game::new(), Game::new()];
    games.iter().for_each(|game| cluster.add(&game.config));
    cluster.await_spread();
    let clients = Clients::start("earners", &[&games[0].tcp, &games[1].websocket]);
    clients.await_progress();

    // Each fault is on the node that the one before has driven all the clients to.
    cluster.members[0].node.end(libc::SIGTERM);
    clients.await_progress();
    cluster.members[0].node.revive();
    cluster.await_spread();

    let before = clients.count("the node is not ready");
    cluster.members[1].to_etcd.set_cut(true);
    await_that("the clients are sent elsewhere", || clients.count("the node is not ready") > before);
    clients.await_progress();
    cluster.members[1].to_etcd.set_cut(false);
    cluster.await_spread();

    cluster.members[0].node.end(libc::SIGKILL);
    clients.await_progress();
}

#[test]
fn the_javascript_client_works_in_a_browser() {
    let game = Game::new();
    let folder = game.folder();
    let node = folder.start();
    let site = serve_pages(&[
        ("/", "<script type='module' src='page.js'></script>"),
        ("/page.js", include_str!("page.js")),
        ("/gateway.js", include_str!("../../clients/gateway.js")),
    ]);
    // The site refuses WebSockets, so it stands for a gateway that is down.
    let url = format!("http://127.0.0.1:{0}/?address={1}&address=ws://127.0.0.1:{0}/none", site.port, game.websocket);
    let Some(browser) = Browser::open(&url) else { return };
    assert_eq!(browser.await_log("restart|done: .*"), "restart");
    drop(node);
    let _node = folder.start();
    assert_eq!(browser.await_log("done: .*"), "done: passed");
}
