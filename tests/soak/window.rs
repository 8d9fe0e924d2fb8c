//! A stretch of play under faults. When they have ended, each bot must get through one more visit.

use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::games::Bot;
use crate::node::Node;
use crate::{Faults, Verdict, faults, pests};

const BOTS: usize = 3;
/// Each fault comes once in this time, which keeps the kills within what the games' supervisors put up with.
const ROUND: Duration = Duration::from_secs(20);

/// Has each of `deeds` done once a round, in a random order, at even steps through the window. Gives their number.
pub fn spread<T>(node: &Node, mut deeds: Vec<T>, mut random: Rng, act: impl Fn(&T, &mut Rng)) -> usize {
    let rounds = (node.plan.window.div_duration_f64(ROUND) as usize).max(1);
    let (step, mut due) = (node.plan.window / (rounds * deeds.len()) as u32, Instant::now());
    for _ in 0..rounds {
        random.shuffle(&mut deeds);
        for deed in &deeds {
            due += step;
            thread::sleep(due.saturating_duration_since(Instant::now()));
            act(deed, &mut random.fork());
        }
    }
    rounds * deeds.len()
}

/// Gives how many of its requests were answered, and how many of its visits were cut short.
fn play(mut bot: Bot) -> (usize, usize) {
    let (node, mut cut_short, mut calm_since) = (bot.node, 0, None);
    loop {
        calm_since = calm_since.or(bot.is_calm.load(Relaxed).then(Instant::now));
        let Err(error) = (node.game.visit)(&mut bot) else {
            if calm_since.is_some() {
                return (bot.answers, cut_short);
            }
            continue;
        };
        cut_short += 1;
        match error.kind() {
            ErrorKind::TimedOut => node.find(Verdict::RequestHung, &error),
            ErrorKind::InvalidData => node.find(Verdict::WrongAnswer, &error),
            _ if !node.has_kills() => node.find(Verdict::CutOff, &error),
            _ => {}
        }
        if calm_since.is_some_and(|since| since.elapsed() > node.plan.deadline) {
            node.find(Verdict::NoProgress, format!("a bot cannot play since the faults: {error}"));
            return (bot.answers, cut_short);
        }
        thread::sleep(Duration::from_millis(200));
    }
}

/// A file can be reloaded only once a service has loaded it, and some are loaded by the first visit.
pub fn visit_once(node: &Node, random: Rng) {
    play(Bot { node, number: 0, random, is_calm: &AtomicBool::new(true), answers: 0 });
}

/// Gives a line about what was done.
pub fn run(node: &Node, random: &mut Rng) -> String {
    let is_calm = &AtomicBool::new(false);
    thread::scope(|scope| {
        let bots = [(); BOTS].map(|()| random.fork()).into_iter().enumerate();
        let bots = bots.map(|(number, random)| Bot { node, number, random, is_calm, answers: 0 });
        let bots: Vec<_> = bots.map(|bot| scope.spawn(|| play(bot))).collect();
        let troubles = [faults::inflict, pests::send_garbage, pests::read_badly].map(|trouble| {
            let random = random.fork();
            scope.spawn(move || if node.plan.faults == Faults::None { 0 } else { trouble(node, random) })
        });
        let troubles = troubles.map(|trouble| trouble.join());
        is_calm.store(true, Relaxed);
        let [faults, garbage, readers] = troubles.map(Result::unwrap);
        let (answers, cut_short) =
            bots.into_iter().map(|bot| bot.join().unwrap()).fold((0, 0), |sum, bot| (sum.0 + bot.0, sum.1 + bot.1));
        format!("{answers} answers, {cut_short} visits cut; {faults} faults, {garbage} garbage, {readers} bad readers")
    })
}
