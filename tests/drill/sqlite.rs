//! The same trades and audit on one node with SQLite.

use crate::audit::{self, Finding};
use crate::seeded;
use crate::support::Folder;
use crate::support::entity_cluster::{Answer, Node};
use crate::traders::{Trade, Traders};

fn kill_repeatedly(config: &str, kills: usize) -> Vec<Finding> {
    let mut node = Node::start(Folder::new(), config);
    let traders = Traders::start(vec![node.teller_port], &mut seeded(1));
    for _ in 0..kills {
        traders.await_progress();
        node.end(libc::SIGKILL);
        node.revive();
    }
    traders.await_progress();
    audit::check_books(&node, &traders.finish())
}

#[test]
fn the_books_balance_after_kills() {
    assert_eq!(kill_repeatedly("", 10), []);
}

#[test]
fn the_audit_fails_if_replies_come_before_commits() {
    let findings = kill_repeatedly("preload = bank .. 'early_reply.lua'", 1);
    assert!(findings.iter().any(|finding| matches!(finding, Finding::NotLogged { .. })), "{findings:?}");
    assert!(findings.iter().any(|finding| matches!(finding, Finding::WrongAccount { .. })), "{findings:?}");
}

#[test]
fn a_full_disk_fails_commands_and_loses_none_that_was_acknowledged() {
    let mut node = Node::start(Folder::new(), "");
    let limit_files = |node: &Node, bytes| {
        rlimit::prlimit(node.process.id(), rlimit::Resource::FSIZE, Some((bytes, rlimit::INFINITY)), None).unwrap();
    };
    let mut trades: Vec<Trade> = Vec::new();
    let mut pay = |node: &Node| {
        let number = trades.len() as i64 + 1;
        let (from, to) = (number % 7 + 1, number % 5 + 1);
        let mut trade = Trade { number, from, to, amount: 3, has_op: true, replies: Vec::new(), failure: None };
        let answer = node.ask(&format!("return account({from}, {number}, 2000):pay({number}, {to}, 3)"));
        if let Answer::Returned(count) = &answer {
            trade.replies.push(count.parse().unwrap());
        }
        trades.push(trade);
        answer
    };
    // The first time there is room again without a restart; the second time the node is killed while the disk is full.
    for is_killed in [false, true] {
        node.await_ready();
        assert!(matches!(pay(&node), Answer::Returned(_)));
        let log_bytes = node.folder.path().join("data/skyloom.db-wal").metadata().unwrap().len();
        limit_files(&node, log_bytes + 100_000);
        let failure = (0..1000).map(|_| pay(&node)).find(|answer| !matches!(answer, Answer::Returned(_)));
        assert!(matches!(&failure, Some(Answer::Raised(text)) if text.contains("disk")), "{failure:?}");
        if is_killed {
            node.end(libc::SIGKILL);
            node.revive();
        } else {
            limit_files(&node, rlimit::INFINITY);
        }
    }
    assert_eq!(audit::check_books(&node, &trades), []);
}
