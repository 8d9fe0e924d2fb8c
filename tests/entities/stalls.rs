//! Servers that stay connected and answer nothing.

use std::thread;
use std::time::{Duration, Instant};

use crate::cluster::assert_raises;
use crate::support::entity_cluster::{Answer, Cluster, Node, await_that};
use crate::support::eventually;
use crate::support::servers::Engine;

const STORE_PATIENCE: Duration = Duration::from_secs(10);

/// The connections of a node to a port that it has not begun to close.
fn connections(node: &Node, port: u16) -> String {
    node.run(&format!(
        "local open = {{}}
        for _, row in ipairs(require 'skynet.socket'.netstat()) do
          if row.peer == '127.0.0.1:{port}' and row.type == 'TCP' then open[#open + 1] = row.id end
        end
        return table.concat(open, ' ')"
    ))
}

/// Each connection that there is now must be given up, though the server never ends it.
fn await_turnover(node: &Node, port: u16) {
    let earlier = eventually(3 * STORE_PATIENCE, || Some(connections(node, port)).filter(|it| !it.is_empty()));
    let earlier = earlier.expect("the node tries to connect");
    let is_gone = |now: String| !now.split(' ').any(|id| earlier.split(' ').any(|old| old == id));
    await_that("they are given up", || is_gone(connections(node, port)));
}

fn stall_the_store(nodes: usize, config: &str) {
    let Some(mut cluster) = Cluster::of(nodes, Engine::MariaDb, config) else { return };
    let member = &cluster.members[0];
    assert_eq!(member.run("account(2):pay(1, 9, 5) account(3):pay(1, 9, 5) return account(1):pay(1, 9, 5)"), "1");
    member.await_result("return account(9):get 'received'", "3");

    cluster.store.signal(libc::SIGSTOP);
    let began = Instant::now();
    member.run("skynet.fork(function() patient = account(1, 'once', 600000):pay(2, 9, 5) end)");
    thread::scope(|scope| {
        scope.spawn(|| assert_raises(member, "account(2, nil, 500):pay(2, 9, 5)", "timeout after 500 ms"));
        scope.spawn(|| assert_raises(member, "account(4, nil, 500):get 'paid'", "timeout after 500 ms"));
        let answer = member.ask("account(3, nil, 50000):pay(2, 9, 5)");
        let is_told = |text: &str| text.contains("no answer in 10000 ms") && text.contains("it did not take effect");
        assert!(matches!(&answer, Answer::Raised(text) if is_told(text)), "{answer:?}");
    });
    assert!(began.elapsed() >= STORE_PATIENCE - Duration::from_secs(1));
    member.await_unready("the store fails");
    // The first were logged in, and these wait for the server's greeting.
    await_turnover(member, member.to_store.port);
    await_turnover(member, member.to_store.port);

    cluster.store.signal(libc::SIGCONT);
    member.await_result("return patient", "2");
    cluster.await_spread();
    assert_eq!(member.run("return account(3):pay(3, 9, 5)"), "2");
    cluster.members.iter_mut().for_each(|member| member.node.end(libc::SIGKILL));
    cluster.members.iter_mut().for_each(|member| member.node.revive());
    let member = &cluster.members[0];
    member
        .await_result("return account(1, 'once'):pay(2, 9, 5), account(1):get 'paid', account(3):get 'paid'", "2 2 2");
    // The command that timed out may have had its effect, but then all of it.
    member.await_result("return account(9):get 'received' - account(2):get 'paid'", "4");
}

#[test]
#[ignore = "waits for 30 s"]
fn a_lone_node_outlasts_a_stalled_store() {
    stall_the_store(1, "etcd = nil");
}

#[test]
#[ignore = "waits for 30 s"]
fn a_cluster_outlasts_a_stalled_store() {
    stall_the_store(2, "");
}

#[test]
#[ignore = "waits for 10 s"]
fn commands_go_on_past_a_stalled_cache() {
    // With a database's number, each new connection waits for an answer before it is used.
    let Some(mut cluster) = Cluster::of(1, Engine::MariaDb, "etcd = nil entity_cache = entity_cache .. '/0'") else {
        return;
    };
    let (member, port) = (&cluster.members[0], cluster.cache.port);
    let key = member.run("return 'skyloom:' .. store_id() .. ':account/1'");
    let cached = format!("return skynet.unpack(redis('get', '{key}'):sub(17)).x");
    member.run("account(1):move(7)");
    member.await_result(&cached, "7");

    cluster.cache.signal(libc::SIGSTOP);
    member.run(
        "moving = true skynet.fork(function()
        for x = 100, math.huge do if not moving then return end account(1):move(x) skynet.sleep(5) end end)",
    );
    member.process.await_output("entity_cache is passed over for a second: no answer in 500 ms");
    assert_eq!(member.run("for id = 2, 20 do account(id):pay(id, 1, 5) end return account(20):get 'x'"), "20");
    await_turnover(member, port);
    await_turnover(member, port);
    member.run("moving = false account(1):move(8)");
    let stored = "return skynet.unpack(sql [[SELECT soft FROM skyloom_soft WHERE entity = 'account/1']][1][1]).x";
    member.await_result(stored, "8");

    // What Redis was sent meanwhile arrives late, and must not pass for the latest.
    cluster.cache.signal(libc::SIGCONT);
    let node = &mut cluster.members[0].node;
    node.end(libc::SIGKILL);
    node.revive();
    node.await_result("return account(1):get 'x', account(1):get 'received'", "8 19");
    cluster.cache.signal(libc::SIGSTOP);
    let node = &cluster.members[0];
    node.run("account(1):move(9)");
    node.process.await_output("entity_cache is passed over");
    cluster.cache.signal(libc::SIGCONT);
    node.await_result(&format!("account(1):move(math.random(100, 999)) {cached} >= 100"), "true");
}
