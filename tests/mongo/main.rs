//! `skynet.db.mongo` against servers that the cases' shared one cannot stand for: with logins, and in replica sets.

#[path = "../support/mod.rs"]
mod support;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use support::ports::free_port;
use support::servers::{Engine, Server};
use support::{Folder, PATIENCE, ROOT, is_skipped_without};

/// Starts `count` servers with these options, and runs `script`, with their ports as `mongo_port`,
/// `mongo2_port` and so on, and a free one as `port1`.
fn run(script: &str, count: usize, options: &[&str]) {
    if is_skipped_without(&[Engine::Mongo.program()]) {
        return;
    }
    let options = [&["--wiredTigerCacheSizeGB", "0.25"], options].concat();
    let servers: Vec<_> = (0..count).map(|_| Server::start_with(Engine::Mongo, &options).unwrap()).collect();

    let mut config = format!(
        "thread = 2 harbor = 0 start = '{script}' luaservice = [[{ROOT}/tests/mongo/?.lua]]\n\
         lua_path = luaservice .. [[;{ROOT}/tests/conformance/lib/?.lua;{ROOT}/tests/conformance/db/?.lua]]\n"
    );
    for (number, Server { port, .. }) in (1..).zip(&servers) {
        config +=
            &if number == 1 { format!("mongo_port = {port}\n") } else { format!("mongo{number}_port = {port}\n") };
    }
    config += &format!("port1 = {}", free_port());
    let home = Folder::new().with("config.lua", config);
    let ended = home.start().wait_within(8 * PATIENCE);
    ended.expect(0, &["CASE PASSED"]);
    ended.expect_no("hunter2");
}

#[test]
fn logins_use_either_mechanism_and_are_repeated() {
    run("logins", 1, &["--auth"]);
}

#[test]
fn a_client_follows_its_replica_set_to_the_primary() {
    let folder = Folder::new().with("key", "theMembersOfTheSetShareThis");
    let key = folder.path().join("key");
    fs::set_permissions(&key, Permissions::from_mode(0o600)).unwrap();
    run("failover", 3, &["--replSet", "game", "--oplogSize", "16", "--keyFile", key.to_str().unwrap()]);
}

#[test]
fn transactions_commit_abort_and_never_reconnect() {
    run("transactions", 1, &["--replSet", "game", "--oplogSize", "16", "--setParameter", "enableTestCommands=1"]);
}
