//! `skynet.db.redis.cluster` against real clusters on loopback. Each test runs one script of `scripts.lua`.

#[path = "../support/mod.rs"]
mod support;

use support::ports::free_port;
use support::servers::{Engine, Server};
use support::{Folder, PATIENCE, ROOT, is_skipped_without};

const OPTIONS: &str = "--appendonly no --cluster-enabled yes --cluster-node-timeout 3000 \
                       --requirepass word --masterauth word --repl-diskless-sync-delay 0";

/// Starts a server that is in no cluster yet, and gives the port of its cluster bus.
fn start_server() -> (Server, u16) {
    let bus = free_port();
    let options = format!("{OPTIONS} --cluster-port {bus}");
    (Server::start_with(Engine::Redis, &options.split_whitespace().collect::<Vec<_>>()).unwrap(), bus)
}

fn run(script: &str) {
    if is_skipped_without(&[Engine::Redis.program()]) {
        return;
    }
    let servers = [(); 4].map(|()| start_server());
    let ports = servers.each_ref().map(|(server, bus)| format!("{}/{bus}", server.port)).join(" ");
    let config = format!(
        "thread = 2 harbor = 0 start = 'scripts' script = '{script}' ports = '{ports}'\n\
         luaservice = [[{ROOT}/tests/redis_cluster/?.lua]]\n\
         lua_path = luaservice .. [[;{ROOT}/tests/conformance/lib/?.lua;{ROOT}/tests/conformance/db/?.lua]]\n"
    );
    let folder = Folder::new().with("config.lua", config);
    folder.start().wait_within(4 * PATIENCE).expect(0, &["CASE PASSED"]);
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
