//! `skynet.db.mongo` against servers that the cases' shared one cannot stand for: with logins, and in replica sets.

#[path = "../support/mod.rs"]
mod support;

use std::fs::{self, Permissions};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use support::servers::free_port;
use support::{Folder, PATIENCE, Process, ROOT, eventually};

/// Starts `count` servers with these options, and runs `script`, with their ports as `mongo_port`,
/// `mongo2_port` and so on, and a free one as `port1`.
fn run(script: &str, count: usize, options: &[&str]) {
    if !support::is_installed("mongod") {
        return support::skip(&format!("mongo/{script}"), "mongod");
    }
    let folder = Folder::new().with("key", "theMembersOfTheSetShareThis");
    fs::set_permissions(folder.path().join("key"), Permissions::from_mode(0o600)).unwrap();
    let ports: Vec<_> = (0..count).map(|_| free_port()).collect();
    let servers: Vec<_> = ports.iter().map(|&port| start_server(&folder, port, options)).collect();

    let mut config = format!(
        "thread = 2 harbor = 0 start = '{script}' luaservice = [[{ROOT}/tests/mongo/?.lua]]\n\
         lua_path = luaservice .. [[;{ROOT}/tests/conformance/lib/?.lua;{ROOT}/tests/conformance/db/?.lua]]\n"
    );
    for (number, (&port, server)) in (1..).zip(ports.iter().zip(&servers)) {
        let listening = eventually(4 * PATIENCE, || TcpStream::connect(("127.0.0.1", port)).ok());
        assert!(listening.is_some(), "mongod did not start:\n{}", server.output());
        config +=
            &if number == 1 { format!("mongo_port = {port}\n") } else { format!("mongo{number}_port = {port}\n") };
    }
    config += &format!("port1 = {}", free_port());
    let home = Folder::new().with("config.lua", config);
    let mut node = home.start();
    let ended = node.wait_at_most(8 * PATIENCE).unwrap_or_else(|| panic!("it did not end:\n{}", node.output()));
    ended.expect(0, &["CASE PASSED"]);
    assert!(!ended.output.contains("hunter2"), "a password was logged:\n{}", ended.output);
}

fn start_server(folder: &Folder, port: u16, options: &[&str]) -> Process {
    let port = port.to_string();
    fs::create_dir(folder.path().join(&port)).unwrap();
    let mut command = Command::new("mongod");
    command.args(["--bind_ip", "127.0.0.1", "--nounixsocket", "--port", &port, "--dbpath", &port]);
    Process::spawn(command.args(["--wiredTigerCacheSizeGB", "0.25"]).args(options).current_dir(folder.path()))
}

#[test]
fn logins_use_either_mechanism_and_are_repeated() {
    run("logins", 1, &["--auth"]);
}

#[test]
fn a_client_follows_its_replica_set_to_the_primary() {
    run("failover", 3, &["--replSet", "game", "--oplogSize", "16", "--keyFile", "key"]);
}

#[test]
fn transactions_commit_abort_and_never_reconnect() {
    run("transactions", 1, &["--replSet", "game", "--oplogSize", "16", "--setParameter", "enableTestCommands=1"]);
}
