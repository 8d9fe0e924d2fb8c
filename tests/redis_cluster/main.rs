//! `skynet.db.redis.cluster` against real clusters on loopback. Each test runs one script of `scripts.lua`.

#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use support::servers::free_port;
use support::{Folder, PATIENCE, Process, ROOT};

const OPTIONS: &str = "--bind 127.0.0.1 --appendonly no --cluster-enabled yes --cluster-node-timeout 3000 \
                       --requirepass word --masterauth word --repl-diskless-sync-delay 0";

/// Starts a server that is in no cluster yet, and gives its port and that of its cluster bus.
fn start_server(data: &Folder) -> (Process, [u16; 2]) {
    let ports @ [port, bus] = [free_port(), free_port()];
    let mut command = Command::new("redis-server");
    command.args(OPTIONS.split_whitespace()).args(["--save", "", "--dir"]).arg(data.path());
    let server = Process::spawn(command.args(["--port", &port.to_string(), "--cluster-port", &bus.to_string()]));
    server.await_output("Ready to accept");
    (server, ports)
}

fn run(script: &str) {
    if !support::is_installed("redis-server") {
        return support::skip(&format!("redis_cluster::{script}"), "redis-server");
    }
    let folders = [(); 4].map(|()| Folder::new());
    let servers = folders.each_ref().map(start_server);
    let ports = servers.each_ref().map(|(_, [port, bus])| format!("{port}/{bus}")).join(" ");
    let config = format!(
        "thread = 2 harbor = 0 start = 'scripts' script = '{script}' ports = '{ports}'\n\
         luaservice = [[{ROOT}/tests/redis_cluster/?.lua]]\n\
         lua_path = luaservice .. [[;{ROOT}/tests/conformance/lib/?.lua;{ROOT}/tests/conformance/db/?.lua]]\n"
    );
    let folder = Folder::new().with("config.lua", config);
    let mut node = folder.start();
    let ended = node.wait_at_most(4 * PATIENCE).unwrap_or_else(|| panic!("the node did not end:\n{}", node.output()));
    ended.expect(0, &["CASE PASSED"]);
}

#[test]
fn commands_go_straight_to_the_node_of_their_key() {
    run("routing");
}

#[test]
fn each_master_can_be_reached_by_itself() {
    run("single_nodes");
}

#[test]
fn a_slot_is_served_while_it_migrates() {
    run("migration");
}

#[test]
fn replicas_serve_reads_and_take_over() {
    run("failover");
}
