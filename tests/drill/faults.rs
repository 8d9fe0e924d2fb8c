//! What goes wrong. Each fault waits for proof that it has had its effect, and then undoes it.

use regex::Regex;

use crate::support::client::http;
use crate::support::entity_cluster::{Cluster, SHARDS, await_that};
use crate::traders::Traders;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Kill,
    Freeze,
    CutFromEtcd,
    RestartEtcd,
    RevokeLeases,
    RevokeInMidCommit,
    CutFromStore,
    RestartStore,
    RestartCache,
    DropCommitAnswers,
    AddAndRemove,
    Roll,
}

impl Fault {
    /// All but `CutFromStore`, which takes long to be noticed.
    pub const BRIEF: [Fault; 11] = [
        Fault::Kill,
        Fault::Freeze,
        Fault::CutFromEtcd,
        Fault::RestartEtcd,
        Fault::RevokeLeases,
        Fault::RevokeInMidCommit,
        Fault::RestartStore,
        Fault::RestartCache,
        Fault::DropCommitAnswers,
        Fault::AddAndRemove,
        Fault::Roll,
    ];

    pub fn inflict(self, cluster: &mut Cluster, victim: usize, traders: &Traders, config: &str) {
        let outlast = |cluster: &Cluster| {
            cluster.await_takeover(victim);
            let mut others = cluster.teller_ports();
            others.remove(victim);
            traders.set_ports(others);
            traders.await_progress();
            traders.set_ports(cluster.teller_ports());
        };
        match self {
            Fault::Kill => {
                cluster.members[victim].node.end(libc::SIGKILL);
                outlast(cluster);
                cluster.members[victim].node.revive();
            }
            Fault::Freeze => {
                cluster.members[victim].process.signal(libc::SIGSTOP);
                outlast(cluster);
                cluster.members[victim].process.signal(libc::SIGCONT);
                await_that("the node has let go", || cluster.shards().iter().sum::<usize>() <= SHARDS);
            }
            Fault::CutFromEtcd => {
                cluster.members[victim].to_etcd.set_cut(true);
                outlast(cluster);
                cluster.members[victim].to_etcd.set_cut(false);
            }
            Fault::RestartEtcd => {
                cluster.etcd[0].kill();
                cluster.members[victim].await_unready("no lease");
                cluster.etcd[0].revive();
            }
            Fault::RevokeLeases => revoke_leases(cluster),
            Fault::RevokeInMidCommit => {
                let member = &cluster.members[victim];
                let lease = member.run("return own_lease()");
                member.to_store.set_slow(true);
                await_that("a commit is on its way", || member.to_store.is_delaying_a_commit());
                ask_etcd(cluster, "revoke", &format!(r#"{{"ID":"{lease}"}}"#));
                await_that("the node has noticed", || member.run("return own_lease()") != lease);
                member.to_store.set_slow(false);
                await_that("the commits have arrived", || !member.to_store.is_delaying_a_commit());
            }
            Fault::CutFromStore => {
                cluster.members[victim].to_store.set_cut(true);
                outlast(cluster);
                cluster.members[victim].to_store.set_cut(false);
            }
            Fault::RestartStore => {
                cluster.store.kill();
                cluster.members[victim].await_unready("the store fails");
                cluster.store.revive();
            }
            Fault::RestartCache => {
                cluster.cache.kill();
                traders.await_progress();
                cluster.cache.revive();
            }
            Fault::DropCommitAnswers => {
                let link = &cluster.members[victim].to_store;
                link.drop_commit_answers(6);
                await_that("the answers are dropped", || !link.has_answers_to_drop());
            }
            Fault::AddAndRemove => traders.strictly(|| {
                cluster.add(config);
                cluster.await_spread();
                traders.set_ports(cluster.teller_ports());
                traders.await_progress();
                cluster.members.remove(victim).node.end(libc::SIGTERM);
                traders.set_ports(cluster.teller_ports());
            }),
            Fault::Roll => traders.strictly(|| {
                for turn in 0..cluster.members.len() {
                    let index = (victim + turn) % cluster.members.len();
                    let node = &mut cluster.members[index].node;
                    node.end(libc::SIGTERM);
                    node.revive();
                    node.await_ready();
                    traders.await_progress();
                }
            }),
        }
    }
}

fn ask_etcd(cluster: &Cluster, route: &str, body: &str) -> String {
    let (status, reply) = http(cluster.etcd[0].port, &format!("POST /v3/lease/{route}"), body).unwrap();
    assert_eq!(status, 200, "{reply}");
    reply
}

fn revoke_leases(cluster: &Cluster) {
    let epochs = || cluster.members[0].rows::<1>("SELECT epoch FROM skyloom_shards ORDER BY shard", "...");
    let before = epochs();
    let (listed, lease) = (ask_etcd(cluster, "leases", "{}"), Regex::new(r#"\{"ID":"\d+"\}"#).unwrap());
    assert!(lease.find_iter(&listed).count() >= cluster.members.len(), "{listed}");
    lease.find_iter(&listed).for_each(|request| drop(ask_etcd(cluster, "revoke", request.as_str())));
    await_that("every shard is claimed again", || epochs().iter().zip(&before).all(|(now, then)| now != then));
}
