//! Clients trade gold on real nodes through faults, and then the books are audited. `SEED` chooses the faults' order,
//! their victims and the trades; the timing is the machine's.

mod audit;
mod faults;
mod sqlite;
#[path = "../support/mod.rs"]
mod support;
mod traders;

use std::env;

use fastrand::Rng;

use audit::Finding;
use faults::Fault;
use support::entity_cluster::Cluster;
use support::servers::Engine;
use support::settings::{seeded, setting};
use traders::Traders;

/// Each round has each of the faults once. Gives nothing if a server is not installed.
fn drill(store: Engine, config: &str, faults: &[Fault], rounds: u64, mut random: Rng) -> Option<Vec<Finding>> {
    let mut cluster = Cluster::of(3, store, config)?;
    audit::watch_for_stale_writes(&cluster.members[0]);
    let traders = Traders::start(cluster.teller_ports(), &mut random);
    traders.await_progress();
    for round in 1..=rounds {
        let mut faults = faults.to_vec();
        random.shuffle(&mut faults);
        for fault in faults {
            let victim = random.usize(..cluster.members.len());
            println!("round {round}: {fault:?}, node {victim}");
            fault.inflict(&mut cluster, victim, &traders, config);
            cluster.await_spread();
            traders.await_progress();
            println!("  {} trades so far; the slowest took {:.1?}", traders.acknowledged(), traders.take_slowest());
        }
    }
    let trades = traders.finish();
    let mut findings = audit::check_books(&cluster.members[0], &trades);
    findings.extend(audit::stale_writes(&cluster.members[0]));
    if !findings.is_empty() {
        cluster.members.iter().for_each(|member| member.print_log());
    }
    Some(findings)
}

#[test]
fn the_books_balance_after_each_fault() {
    let Some(findings) = drill(Engine::MariaDb, "", &Fault::BRIEF, 1, seeded(1)) else { return };
    assert_eq!(findings, []);
}

#[test]
#[ignore = "make drill runs it"]
fn long_form() {
    let store = match env::var("STORE").unwrap_or_default().as_str() {
        "" | "mariadb" => Engine::MariaDb,
        "mysql" => Engine::MySql,
        other => panic!("STORE must be mariadb or mysql, not {other}"),
    };
    let faults = [&Fault::BRIEF[..], &[Fault::CutFromStore]].concat();
    let findings = drill(store, "", &faults, setting("ROUNDS", 5), seeded(fastrand::u64(..1_000_000)));
    assert_eq!(findings.expect("a server is not installed"), []);
}

#[test]
fn the_audit_fails_without_the_epoch_check() {
    let config = "preload = bank .. 'no_epoch_check.lua'";
    let Some(findings) = drill(Engine::MariaDb, config, &[Fault::Freeze], 1, seeded(1)) else { return };
    println!("{findings:?}");
    assert!(findings.iter().any(|finding| matches!(finding, Finding::StaleWrites { .. })), "{findings:?}");
}
