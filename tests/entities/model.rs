//! A game that misbehaves at random, audited against a ledger: `fixtures/unruly`. `SEED` chooses its settings and its
//! dice, but not the threads' timing. `ROUNDS` plays that many seeds, and `TURNS` makes each longer. `ENDLESS_MS` adds
//! endless loops; it is off by default, since on a starved machine the monitor would stop sound handlers too.

use std::time::Duration;

use fastrand::Rng;

use crate::support::settings::setting;
use crate::support::{Folder, ROOT};

const PATIENCE: Duration = Duration::from_secs(120);
/// How Lua reports a slip such as indexing nil, which the game never makes.
const LUA_ERROR: &str = "attempt to";

fn play(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let mut pick = |choices: &[f64]| choices[rng.usize(..choices.len())];
    let game = format!(
        "lua_path = '{ROOT}/tests/fixtures/unruly/?.lua;{ROOT}/tests/conformance/lib/?.lua'
        luaservice = '{ROOT}/tests/fixtures/unruly/?.lua' entities = 'rogue' thread = 3 stop_ms = 1000
        seed = {seed} turns = {} entity_hosts = {} rogues = {} players = {} idle_s = {} queue_limit = {}",
        setting("TURNS", 30),
        pick(&[1.0, 2.0, 3.0]),
        pick(&[4.0, 12.0, 40.0]),
        pick(&[4.0, 8.0, 16.0]),
        pick(&[0.01, 0.03, 0.1]),
        pick(&[2.0, 8.0, 1024.0]),
    );
    println!("SEED={seed}: {}", game.lines().last().unwrap().trim());
    let endless = match setting("ENDLESS_MS", 0) {
        0 => String::new(),
        limit => format!("endless_kill_ms = {limit}"),
    };

    let mut folder = Folder::new();
    let mut signals = [libc::SIGKILL, libc::SIGTERM];
    rng.shuffle(&mut signals);
    let refusing_life = rng.usize(1..=2);
    for (life, signal) in (1..).zip(signals) {
        let refusals = if life == refusing_life { "refuse_one_in = 40" } else { "" };
        folder = folder.with("config.lua", format!("{game} {endless} life = {life} {refusals}"));
        let mut node = folder.start();
        assert_eq!(
            node.await_output_within(PATIENCE, "(?m)^played|CASE FAILED|cannot start"),
            "played",
            "{}",
            node.output()
        );
        node.signal(signal);
        let ended = node.wait_within(PATIENCE);
        ended.expect_no(LUA_ERROR);
        if signal == libc::SIGTERM {
            ended.expect(0, &[]);
        }
    }
    let folder = folder.with("config.lua", format!("{game} {endless} life = 3 is_last = true"));
    let ended = folder.start().wait_within(PATIENCE);
    ended.expect(0, &["CASE PASSED"]);
    ended.expect_no(LUA_ERROR);
    println!("{}", ended.output.lines().find(|line| line.starts_with("audited: ")).unwrap());
}

#[test]
fn a_game_that_misbehaves_at_random_keeps_its_books() {
    let first = setting("SEED", 1);
    (first..first + setting("ROUNDS", 1)).for_each(play);
}
