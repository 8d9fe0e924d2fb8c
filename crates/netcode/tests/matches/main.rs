//! Whole matches over a simulated network, through KCP. A failure names its seed, and `SEED=n` runs that one alone.

mod bot;
mod game;
mod network;
mod server;

use std::ops::Range;
use std::panic::catch_unwind;
use std::time::Duration;

use fastrand::Rng;
use skyloom_netcode::lockstep::room::{OnDrop, Policy};
use skyloom_netcode::lockstep::{Arbiter, ByeCode, Fill, Seat, Start};
use skyloom_netcode::replay::Replay;
use skyloom_netcode::{state, udp};

use bot::Bot;
use game::{Fault, Game};
use network::{Network, Way, Weather};
use server::Server;

struct Match {
    server: Server,
    bots: Vec<Bot>,
    network: Network,
}

impl Match {
    /// The players are first among the bots.
    fn new(rng: &mut Rng, players: u8, simulated: bool, weather: Weather, seconds: u32) -> Self {
        let mut start = Start::new(rng.u64(..), players);
        (start.rate_hz, start.input_delay) = ([15, 15, 15, 30][rng.usize(..4)], rng.u8(..=3));
        start.fill = if rng.bool() { Fill::Repeat } else { Fill::Empty };
        let mut policy = Policy::default();
        (policy.simulated, policy.keyframe_interval) = (simulated, Duration::from_secs(3));
        policy.on_drop = if rng.bool() { OnDrop::Pause } else { OnDrop::GoOn };
        let last_frame = seconds * u32::from(start.rate_hz);
        Self {
            server: Server::new(start, policy, last_frame),
            bots: (1..=players).map(|slot| Bot::new(Seat::Player(slot), rng.fork())).collect(),
            network: Network::new(weather, rng.fork()),
        }
    }

    fn play(&mut self) -> Replay {
        let mut now = Duration::ZERO;
        while !self.server.has_ended || self.bots.iter().any(|bot| bot.bye.is_none()) {
            now += udp::TICK;
            assert!(now.as_secs() < 3600, "the match does not end");
            while let Some((way, address, datagram)) = self.network.arrival(now) {
                match way {
                    Way::ToServer => self.server.listener.receive(&address, &datagram, now),
                    Way::ToClient => self.bots[address].receive(&datagram, now),
                }
            }
            self.server.run(&mut self.network, now);
            self.bots.iter_mut().enumerate().for_each(|(address, bot)| bot.run(address, &mut self.network, now));
        }
        Replay::parse(&self.server.replay).unwrap()
    }
}

/// The hash after each frame, from frame 0, by a run of the replay that the match had no part in.
fn true_hashes(replay: &Replay) -> Vec<u64> {
    let mut game = Game::new(replay.start());
    let mut hashes = vec![state::hash(&game.encode())];
    for frame in replay.seek(0).1 {
        for (&input, slot) in frame.inputs.iter().zip(1..) {
            let is_own = input == 0 || input % 100 == i64::from(slot);
            assert!(if frame.present.contains(slot) { is_own } else { input == -i64::from(slot) }, "{frame:?}");
        }
        game.step(&frame, None);
        hashes.push(state::hash(&game.encode()));
        assert!(replay.hash(frame.number).is_none_or(|hash| hash == hashes[frame.number as usize] as u32));
    }
    hashes
}

fn for_seeds<T>(seeds: Range<u64>, run: fn(&mut Rng) -> T) -> Vec<T> {
    let seeds = std::env::var("SEED").map_or(seeds, |seed| seed.parse().map(|seed| seed..seed + 1).unwrap());
    seeds
        .map(|seed| catch_unwind(|| run(&mut Rng::with_seed(seed))).unwrap_or_else(|_| panic!("SEED={seed}")))
        .collect()
}

fn moment(rng: &mut Rng, seconds: Range<u64>) -> Duration {
    Duration::from_millis(rng.u64(seconds.start * 1000..seconds.end * 1000))
}

/// Gives whether a player reconnected, whether a client started from a keyframe, and whether all saw the last frame.
fn play_a_rough_match(rng: &mut Rng) -> [bool; 3] {
    let (players, simulated, weather) = (rng.u8(2..=4), rng.bool(), Weather::random(rng));
    let mut game = Match::new(rng, players, simulated, weather, 20);
    for _ in 0..rng.u8(1..=2) {
        game.bots.push(Bot::new(Seat::Spectator, rng.fork()));
        game.bots.last_mut().unwrap().arrives_at = moment(rng, 0..12);
    }
    for bot in &mut game.bots {
        let from = moment(rng, 1..6);
        match rng.u8(..6) {
            0 => bot.outage = from..from + moment(rng, 0..7),
            1 => bot.hangs_up_at = Some(from),
            _ => {}
        }
    }
    let replay = game.play();
    assert_eq!((game.server.desyncs.as_slice(), replay.ending()), (&[][..], Some("time")));
    let truth = true_hashes(&replay);
    for bot in &game.bots {
        assert!(bot.hashes.iter().all(|&(frame, hash)| truth[frame as usize] == hash));
        let bye = bot.bye.as_ref().unwrap();
        assert!(matches!(bye.code, ByeCode::Ended | ByeCode::Denied), "{bye}");
        assert!(bye.code != ByeCode::Ended || bot.hashes.last().unwrap().0 == replay.last_frame());
    }
    [
        game.bots[..players.into()].iter().any(|bot| bot.connections > 1),
        game.bots.iter().any(|bot| bot.restores > 0),
        game.bots.iter().all(|bot| bot.hashes.last().is_some_and(|last| last.0 == replay.last_frame())),
    ]
}

#[test]
fn a_thousand_matches_on_a_bad_network_have_no_desync() {
    let outcomes = for_seeds(0..1000, play_a_rough_match);
    let [reconnected, restored, finished] =
        [0, 1, 2].map(|column| 100 * outcomes.iter().filter(|outcome| outcome[column]).count() / outcomes.len());
    println!("{reconnected}% had a reconnection, {restored}% a keyframe, and in {finished}% everyone saw the end");
    assert!(outcomes.len() == 1 || reconnected >= 30 && restored >= 30 && finished >= 99);
}

fn plant_a_fault(rng: &mut Rng, players: u8, simulated: bool, in_a_spectator: bool) -> (Match, Replay, Seat, Fault) {
    let weather = Weather { loss_percent: rng.u32(..=10), ..Weather::random(rng) };
    let mut game = Match::new(rng, players, simulated, weather, 20);
    game.bots.push(Bot::new(Seat::Spectator, rng.fork()));
    let culprit = if in_a_spectator { players.into() } else { rng.usize(..usize::from(players)) };
    let fault = [Fault::ExtraDraw, Fault::TamperedField, Fault::ChangedRule][rng.usize(..3)];
    let (frame, seat) = (rng.u32(30..100), game.bots[culprit].seat);
    game.bots[culprit].fault = Some((fault, frame));
    let replay = game.play();

    let first = &game.server.desyncs[0];
    let paths: Vec<_> = first.differences().into_iter().flatten().map(|difference| difference.path).collect();
    assert_eq!(first.frame, frame);
    assert!(paths == [fault.field()] || in_a_spectator && !simulated && first.expected.is_none(), "{paths:?}");
    assert_eq!((replay.desyncs(), replay.ending()), (game.server.desyncs.as_slice(), Some("time")));
    (game, replay, seat, fault)
}

fn check_that_only_the_culprit_suffers(rng: &mut Rng, simulated: bool, in_a_spectator: bool) {
    let (game, replay, culprit, fault) = plant_a_fault(rng, 3, simulated, in_a_spectator);
    let arbiter = if simulated { Arbiter::Simulation } else { Arbiter::Majority };
    assert!(game.server.desyncs.iter().all(|desync| desync.seats == [culprit] && desync.arbiter == arbiter));
    assert_eq!(game.server.desyncs.len(), if fault == Fault::ChangedRule { 3 } else { 1 });
    let truth = true_hashes(&replay);
    for bot in &game.bots {
        if bot.seat == culprit && fault == Fault::ChangedRule {
            assert_eq!(bot.bye.as_ref().unwrap().code, ByeCode::Desync);
        } else {
            assert_eq!(bot.hashes.last(), Some(&(replay.last_frame(), *truth.last().unwrap())));
            assert_eq!(bot.restores, u32::from(bot.seat == culprit));
        }
    }
}

#[test]
fn the_simulation_finds_a_planted_fault_at_its_frame() {
    for_seeds(0..60, |rng| check_that_only_the_culprit_suffers(rng, true, false));
}

#[test]
fn the_majority_finds_a_planted_fault_at_its_frame() {
    for_seeds(0..60, |rng| check_that_only_the_culprit_suffers(rng, false, false));
}

#[test]
fn a_spectators_fault_harms_nobody_else() {
    for_seeds(0..30, |rng| check_that_only_the_culprit_suffers(rng, true, true));
    for_seeds(0..30, |rng| check_that_only_the_culprit_suffers(rng, false, true));
}

#[test]
fn two_players_who_differ_in_a_relay_are_reported_once_and_neither_is_blamed() {
    for_seeds(0..30, |rng| {
        let (game, ..) = plant_a_fault(rng, 2, false, false);
        let [desync] = game.server.desyncs.as_slice() else { panic!("{:?}", game.server.desyncs) };
        assert_eq!((desync.arbiter, desync.seats.as_slice()), (Arbiter::Nobody, &[1, 2].map(Seat::Player)[..]));
        assert!(game.bots.iter().all(|bot| bot.restores == 0));
    });
}
