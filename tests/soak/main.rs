//! The example games under bots and faults. `SEED` chooses what the bots do, the garbage and the order of the faults;
//! the timing is the machine's.

mod faults;
mod games;
mod gauges;
#[path = "../../bench/room_bot/link.rs"]
mod link;
mod log;
mod node;
mod peer;
mod pests;
mod rest;
#[path = "../support/mod.rs"]
mod support;
mod window;

use std::path::PathBuf;
use std::time::Duration;
use std::{env, thread};

use fastrand::Rng;

use games::{Edit, Game, arena, caves, login, mmo};
use node::Node;
use support::settings::{seeded, setting};
use support::{BINARY, PATIENCE};

const GAMES: [&Game; 4] = [&caves::GAME, &mmo::GAME, &arena::GAME, &login::GAME];

#[derive(Clone, Copy, PartialEq)]
enum Faults {
    None,
    /// A kill would also end what a service has leaked, and excuse a lost connection.
    AllButKills,
    All,
}

#[derive(Clone)]
struct Plan {
    binary: PathBuf,
    faults: Faults,
    windows: usize,
    window: Duration,
    /// What takes longer than this has hung.
    deadline: Duration,
    /// A defect for the verdicts to find.
    plant: Option<Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Grew(&'static str),
    RequestHung,
    CallHung,
    NoRest,
    NoProgress,
    CutOff,
    WrongAnswer,
    ToolFailed,
    Logged,
    BadStop,
}

impl Plan {
    fn brief() -> Plan {
        let window = Duration::from_secs(6);
        Plan { binary: BINARY.into(), faults: Faults::All, windows: 1, window, deadline: PATIENCE, plant: None }
    }
}

/// Prints each finding as it is made.
fn soak(game: &'static Game, plan: Plan, mut random: Rng) -> Vec<Verdict> {
    let (node, mut series) = (Node::start(game, plan), Vec::new());
    if node.plan.faults != Faults::None {
        window::visit_once(&node, random.fork());
    }
    for number in 1..=node.plan.windows {
        let tally = window::run(&node, &mut random);
        let Some(waiting) = rest::await_rest(&node) else { break };
        println!("{} window {number}: {tally}", node.title());
        series.extend((node.plan.windows == gauges::WINDOWS).then(|| gauges::read(&node, waiting)));
    }
    gauges::judge(&node, &series);
    node.stop()
}

fn soak_side_by_side(plans: &[Plan], mut random: Rng) -> Vec<Verdict> {
    let runs = GAMES.iter().flat_map(|&game| plans.iter().map(move |plan| (game, plan.clone())));
    let start = |(game, plan)| {
        let random = random.fork();
        thread::spawn(move || soak(game, plan, random))
    };
    let threads: Vec<_> = runs.map(start).collect();
    // All end before any panic is passed on, so that no node is left running.
    let ends: Vec<_> = threads.into_iter().map(|thread| thread.join()).collect();
    ends.into_iter().flat_map(Result::unwrap).collect()
}

#[test]
fn the_games_outlast_each_fault() {
    assert_eq!(soak_side_by_side(&[Plan::brief()], seeded(1)), []);
}

#[test]
#[ignore = "make soak runs it"]
fn long_form() {
    let binary = env::var_os("SKYLOOM").map_or(BINARY.into(), |path| std::path::absolute(path).unwrap());
    let window = Duration::from_secs(setting("MINUTES", 30) * 60) / gauges::WINDOWS as u32;
    let plan = |faults| Plan { binary: binary.clone(), faults, windows: gauges::WINDOWS, window, ..Plan::brief() };
    let plans = [Faults::AllButKills, Faults::All].map(plan);
    assert_eq!(soak_side_by_side(&plans, seeded(fastrand::u64(..1_000_000))), []);
}

/// Changes how the caves begin to answer `who`, which every visit asks.
fn in_who(beginning: &'static str) -> Option<Edit> {
    Some(("examples/caves/world.lua", "function actions.who()", beginning))
}

#[test]
fn a_planted_hang_is_found() {
    let plant = in_who("function actions.who() skynet.wait()");
    let (window, deadline) = (Duration::ZERO, Duration::from_secs(4));
    let found = soak(&caves::GAME, Plan { faults: Faults::None, window, deadline, plant, ..Plan::brief() }, seeded(1));
    for verdict in [Verdict::RequestHung, Verdict::CallHung, Verdict::NoProgress] {
        assert!(found.contains(&verdict), "{verdict:?} is not among {found:?}");
    }
}

#[test]
fn planted_leaks_are_found() {
    let plant = in_who(
        r#"function actions.who()
          HOARD = { HOARD, ("x"):rep(1 << 20), io.open "config.lua" }
          skynet.newservice "agent"
          skynet.fork(skynet.wait)
          skynet.error "a line that nobody expects""#,
    );
    let plan = Plan { faults: Faults::None, windows: gauges::WINDOWS, window: Duration::ZERO, plant, ..Plan::brief() };
    let found = soak(&caves::GAME, plan, seeded(1));
    let grown = ["resident KiB", "Lua KiB", "descriptors", "services", "waiting"].map(Verdict::Grew);
    for verdict in grown.into_iter().chain([Verdict::Logged]) {
        assert!(found.contains(&verdict), "{verdict:?} is not among {found:?}");
    }
}
