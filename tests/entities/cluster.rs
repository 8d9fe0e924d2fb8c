//! Several nodes, on etcd, MariaDB and Redis.

use std::thread;

use crate::support::entity_cluster::{Answer, Cluster, Node, SHARDS, await_that};
use crate::support::servers::Engine;

#[track_caller]
pub fn assert_raises(node: &Node, lua: &str, text: &str) {
    let answer = node.ask(lua);
    assert!(matches!(&answer, Answer::Raised(problem) if problem.contains(text)), "{answer:?}");
}

#[test]
fn a_node_is_ready_once_it_has_joined_and_gains_its_share_gradually() {
    let Some(mut cluster) = Cluster::of(1, Engine::MariaDb, "entity_weight = 300") else { return };
    cluster.etcd[0].signal(libc::SIGSTOP);
    cluster.add("entity_weight = 100");
    cluster.members[1].await_unready("no lease from etcd");
    cluster.etcd[0].signal(libc::SIGCONT);
    cluster.members[0].await_ready();
    let [old, new] = &cluster.members[..] else { unreachable!() };
    new.await_ready();
    assert_eq!(new.get("/ready?from=balancer"), Some((200, "ready\n".into())));
    assert_eq!(new.get("/").unwrap().0, 404);
    await_that("the shares follow the weights", || cluster.shards() == [192, 64]);
    assert_eq!(old.run("return entity.status().nodes"), "2");

    // Each claim is one statement, so the server can tell how many shards each took.
    old.run("sql 'CREATE TABLE claims (at DATETIME(6))'");
    old.run("sql 'CREATE TRIGGER note AFTER UPDATE ON skyloom_shards FOR EACH ROW INSERT INTO claims VALUES (NOW(6))'");
    cluster.add("entity_weight = 0");
    cluster.add("entity_weight = 112");
    await_that("the shares follow the weights", || cluster.shards() == [150, 50, 0, 56]);
    let claims: Vec<[i64; 1]> = cluster.members[0].rows("SELECT COUNT(*) FROM claims GROUP BY at", "...");
    let moved: i64 = claims.iter().flatten().sum();
    assert!(claims.iter().all(|&[shards]| shards <= 8) && (56..=72).contains(&moved), "{claims:?}");
    let passer = &cluster.members[2];
    passer.await_ready();
    assert_eq!(passer.run("return account(1):pay(1, 2, 5), entity.status().resident"), "1 0");
}

#[test]
fn a_node_without_etcd_runs_no_commands_says_why_and_rejoins() {
    let Some(cluster) = Cluster::of(1, Engine::MariaDb, "") else { return };
    let member = &cluster.members[0];
    assert_eq!(member.run("return account(1):pay(1, 2, 5)"), "1");
    member.to_etcd.set_cut(true);
    member.await_unready("no lease from etcd: http://127.0.0.1:");
    member.process.await_output("no commands are taken, as this node has no lease from etcd");
    assert_raises(member, "account(1, nil, 1000):pay(2, 2, 5)", "it has not run, as this node has no lease from etcd");
    assert_raises(member, "account(1, nil, 300):get 'paid'", "no lease from etcd");
    member.to_etcd.set_cut(false);
    member.await_ready();
    assert_eq!(member.run("return account(1):pay(3, 2, 5), entity.status().shards"), "2 256");
}

#[test]
fn etcd_may_lose_a_member_but_not_its_majority() {
    let Some(mut cluster) = Cluster::new(Engine::MariaDb, 3) else { return };
    cluster.add("");
    cluster.await_spread();
    cluster.etcd[0].kill();
    // Only a lease that is renewed through another member lasts this long.
    let pay = "skynet.sleep(400) return account(1, 1, 30000):pay(1, 2, 5)";
    assert_eq!(cluster.members[0].run(pay), "1");
    cluster.etcd[1].kill();
    cluster.members[0].await_unready("no lease from etcd");
    assert_raises(&cluster.members[0], "account(1, nil, 1000):pay(2, 2, 5)", "it has not run");
    cluster.etcd[0].revive();
    cluster.members[0].await_ready();
    assert_eq!(cluster.members[0].run("return account(1, 3):pay(3, 2, 5)"), "2");
}

#[test]
fn an_idle_node_without_the_store_leaves_its_shards_to_the_others() {
    let Some(cluster) = Cluster::of(2, Engine::MariaDb, "") else { return };
    let [cut, other] = &cluster.members[..] else { unreachable!() };
    cut.to_store.set_cut(true);
    cut.await_unready("the store fails");
    cluster.await_takeover(0);
    assert_eq!((other.shards(), cut.run("return account(1):pay(1, 2, 5)")), (SHARDS, "1".into()));
    cut.to_store.set_cut(false);
    cluster.await_spread();
}

#[test]
fn soft_state_comes_from_redis_which_refuses_a_stale_owner() {
    let Some(mut cluster) = Cluster::of(2, Engine::MariaDb, "") else { return };
    let [old, new] = &cluster.members[..] else { unreachable!() };
    // With nothing in the store, only Redis can have carried the value.
    old.run(
        "sql [[CREATE TRIGGER refuse BEFORE INSERT ON skyloom_soft FOR EACH ROW
        SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no soft state']]",
    );
    let id = old.own_account(1);
    let key = old.run(&format!("return 'skyloom:' .. store_id() .. ':account/{id}'"));
    let cached = format!("return skynet.unpack(redis('get', '{key}'):sub(17)).x");
    old.run(&format!("account({id}):move(7)"));
    new.await_result(&cached, "7");

    // The old owner's host writes once more, under its old epoch, as one does that was frozen in mid-write.
    old.run(&format!(
        "account({id}):run [[
          local shard, cache = self['\\0resident'].shard, require 'skyloom.private.entity.host.cache'
          require 'skynet'.fork(function()
            repeat require 'skynet'.sleep(5) until cache.read {{ 'go' }}[1]
            cache.write {{ shard.number, shard.epoch, 'account/{id}', 'stale', shard.number, 1 << 20, 'gone', '1' }}
          end)]]"
    ));
    old.process.signal(libc::SIGSTOP);
    cluster.await_takeover(0);
    assert_eq!(new.run(&format!("return account({id}):get 'x', #sql 'SELECT * FROM skyloom_soft'")), "7 0");
    old.to_etcd.set_cut(true);
    old.process.signal(libc::SIGCONT);
    let prefix = key.rsplit_once(':').unwrap().0;
    new.run(&format!("redis('set', '{prefix}:go', 1)"));
    new.await_result(&format!("return redis('get', '{prefix}:gone')"), "1");
    assert_eq!(new.run(&cached), "7");

    // Without Redis it goes on to the store, and comes from there.
    new.run(&format!("sql 'DROP TRIGGER refuse' account({id}):move(8)"));
    new.await_result("return skynet.unpack(sql 'SELECT soft FROM skyloom_soft'[1][1]).x", "8");
    old.to_etcd.set_cut(false);
    cluster.cache.kill();
    cluster.members[1].node.end(libc::SIGKILL);
    cluster.members[0].await_result(&format!("return account({id}):get 'x'"), "8");
}

#[test]
fn topics_events_and_calls_cross_nodes() {
    let Some(mut cluster) = Cluster::of(2, Engine::MariaDb, "") else { return };
    let exchange = |cluster: &Cluster, least: u32| {
        await_that("the shares are even", || cluster.shards() == [128, 128]);
        let ids: Vec<_> = cluster.members.iter().map(|member| member.own_account(least)).collect();
        for (member, id) in cluster.members.iter().zip(&ids) {
            member.run(&format!("heard = '' pubsub.subscribe('{least}', function(text) heard = heard .. text end)"));
            member.run(&format!("account({id}):run [[self:subscribe('{least}', 'hear')]]"));
            // The hub has had both subscriptions once it has answered.
            member.run("skynet.call('.skyloom_pubsub', 'lua', 'sync')");
        }
        for (publisher, expected) in cluster.members.iter().zip(["123", "123123"]) {
            publisher.run(&format!("for n = 1, 3 do pubsub.publish('{least}', n) end"));
            for (member, id) in cluster.members.iter().zip(&ids) {
                member.await_result("return heard", expected);
                publisher.await_result(&format!("return account({id}):get 'heard'"), expected);
            }
        }
        let (here, near, far) = (&cluster.members[0], &ids[0], &ids[1]);
        here.run(&format!("account({near}):run [[self:send('account', {far}, 'move', 4)]]"));
        here.await_result(&format!("return account({far}):get 'x'"), "4");
        let late = format!("account({far}, nil, 1500):run [[require 'skynet'.sleep(200)]]");
        let answer = here.ask(&late);
        // On a busy machine the sender may give up before the owner has said why.
        let is_told = |text: &str| text.contains("timeout after 1500 ms") || text.contains("has not answered");
        assert!(matches!(&answer, Answer::Raised(text) if is_told(text)), "{answer:?}");
        let call = |id: &str, lua: &str| format!("require 'skyloom.entity'.ref('account', {id}):run({lua:?})");
        let cycle = call(near, &call(far, &call(near, "")));
        assert_raises(here, &cycle, &format!("call cycle: account {near} -> account {far} -> account {near}"));
    };
    exchange(&cluster, 1000);
    // The other has marked this address down meanwhile.
    let node = &mut cluster.members[1].node;
    node.end(libc::SIGTERM);
    node.revive();
    exchange(&cluster, 2000);
}

#[test]
fn an_op_runs_once_across_a_failover_and_a_command_without_one_tells_of_its_doubt() {
    let Some(mut cluster) = Cluster::of(2, Engine::MariaDb, "") else { return };
    await_that("the shares are even", || cluster.shards() == [128, 128]);
    let [owner, other] = &mut cluster.members[..] else { unreachable!() };
    let [id, retried, bare] = [1000, 2000, 3000].map(|least| owner.own_account(least));
    let pay = |op: u32| format!("return account({id}, {op}):pay({op}, 1, 5)");
    other.run(&format!(
        "account({id}, 1):pay(1, 1, 5)
        for op = 2, 1029 do skynet.fork(function() account({id}, op, 60000):pay(op, 1, 5) end) skynet.sleep(op % 8 // 7) end"
    ));
    other.await_result(&format!("return account({id}):get 'paid'"), "1029");
    assert_eq!(other.run(&pay(1030)), "1030");
    owner.run(&format!("account({id}):run [[self:schedule('gift', 3000, 'receive', 0, 9)]]"));

    // Both handlers are under way when their node dies.
    let slow = "run [[if require 'skynet'.getenv 'teller_port' == 'PORT' then print('began', self.id)
        require 'skynet'.wait() end self.state.paid = self.state.paid + 1 return self.state.paid]]"
        .replace("PORT", &owner.teller_port.to_string());
    thread::scope(|scope| {
        let with_op = scope.spawn(|| other.run(&format!("return account({retried}, 'slow', 60000):{slow}")));
        scope.spawn(|| assert_raises(other, &format!("account({bare}):{slow}"), "it may have taken effect"));
        owner.process.await_output(&format!("began\\s+{retried}"));
        owner.process.await_output(&format!("began\\s+{bare}"));
        owner.node.end(libc::SIGKILL);
        assert_eq!(with_op.join().unwrap(), "1");
    });
    // The first op is too old to be in memory.
    assert_eq!([1, 1030, 1031].map(|op| other.run(&pay(op))), ["1", "1030", "1031"]);
    other.await_result(&format!("return account(1):get 'received', account({id}):get 'received'"), "1031 1");
    assert_eq!(other.run(&format!("return #entity.operations('account', {id}, {{ after = 1000 }})")), "31");
}

#[test]
fn a_node_is_not_ready_while_its_predecessor_has_a_lease() {
    let Some(mut cluster) = Cluster::of(1, Engine::MariaDb, "") else { return };
    let node = &mut cluster.members[0].node;
    let prefix = node.run("return 'skyloom/' .. store_id()");
    let twin = node.run(&format!(
        "local etcd = require 'skyloom.private.entity.coordinator.etcd'
        local lease, member = etcd.grant(600), {{ address = skynet.getenv 'entity_address', weight = 0, hosts = 1 }}
        etcd.put('{prefix}/nodes/' .. lease, require 'skyloom.json'.encode(member), lease)
        return lease"
    ));
    node.end(libc::SIGKILL);
    node.revive();
    node.await_result("return entity.status().shards", "256");
    node.await_unready("another node with this entity_address still has a lease");
    node.run(&format!("require 'skyloom.private.entity.coordinator.etcd'.revoke '{twin}'"));
    node.await_ready();
}
