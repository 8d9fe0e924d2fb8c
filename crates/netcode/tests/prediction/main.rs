//! Input rollback against a real room, and the sync test.

mod network;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use network::{Network, Sums};
use skyloom_netcode::lockstep::client::Event;
use skyloom_netcode::lockstep::room::OnDrop;
use skyloom_netcode::lockstep::{ByeCode, Fill, Frame, Seat, Start};
use skyloom_netcode::rollback::{Game, SyncError, sync_test};

/// Each player's input changes every few frames.
fn press<G: Game>(network: &mut Network<G>) {
    let sealed = i64::from(network.room.frame().number);
    for (guest, period) in network.guests.iter_mut().zip([7, 11]) {
        guest.game.input(sealed / period);
    }
}

fn check_confirmed(network: &Network) {
    for game in network.guests.iter().map(|guest| &guest.game).filter(|game| game.state().is_some()) {
        assert_eq!(game.confirmed_state(), Some(&network.truth[game.confirmed_frame() as usize].1));
        assert!(game.frame() - game.confirmed_frame() <= 8);
    }
}

fn play(network: &mut Network) {
    press(network);
    check_confirmed(network);
}

/// Once the inputs stand still, everything that is shown must turn out to be true.
fn check_settles(network: &mut Network) {
    network.run_ms(1500, |network| check_confirmed(network));
    let shown: Vec<_> = network.guests.iter().map(|guest| (guest.game.frame(), guest.game.state().cloned())).collect();
    network.run_ms(500, |_| ());
    for (frame, state) in shown {
        assert!(frame + 60 > network.room.frame().number, "it is stuck at frame {frame}");
        assert_eq!(state.as_ref(), Some(&network.truth[frame as usize].1));
    }
    assert_eq!(network.desyncs, []);
}

#[test]
fn wrong_guesses_are_repaired_and_never_hashed() {
    for one_way_ms in [0, 10, 50, 200] {
        let mut network = Network::duel(one_way_ms, |_, _| ());
        network.run_ms(5000, play);
        let stats = network.guests[0].game.stats();
        assert!(one_way_ms < 50 || stats.rollbacks >= 15 && stats.total_resim >= 3 * stats.rollbacks, "{stats:?}");
        check_settles(&mut network);
    }
}

#[test]
fn an_input_shows_after_the_input_delay_and_makes_that_frame() {
    for delay in [0, 1, 3] {
        let mut network: Network = Network::duel(50, |start, _| start.input_delay = delay);
        network.run_ms(2000, |_| ());
        let before = network.guests[0].game.stats();
        for input in 1..20 {
            let pressed_after = network.guests[0].game.frame();
            network.guests[0].game.input(input);
            let mut shown_in = None;
            network.run_ms(333, |network| {
                let game = &network.guests[0].game;
                shown_in = shown_in.or((game.state().unwrap().latest[0] == input).then(|| game.frame()));
            });
            let sealed_in = network.truth.iter().find(|(frame, _)| frame.inputs[0] == input).unwrap().0.number;
            assert_eq!(shown_in, Some(sealed_in));
            assert!((0..=1).contains(&(sealed_in - pressed_after - u32::from(delay))));
        }
        // Only the first comes within a frame that has no input yet, and so may be on show already.
        assert!(network.guests[0].game.stats().rollbacks <= before.rollbacks + 1);
        assert!(network.guests[1].game.stats().rollbacks >= 19);
    }
}

#[test]
fn the_clocks_stay_in_step_through_drift_and_a_change_of_route() {
    let mut network: Network = Network::duel(20, |_, _| ());
    network.guests[0].drift = 2;
    for (one_way_ms, lead) in [(20, 0..=2), (60, 2..=4), (20, 0..=2)] {
        network.guests[0].one_way = Duration::from_millis(one_way_ms);
        network.run_ms(20_000, play);
        let mut shown = BTreeMap::new();
        network.run_ms(2000, |network| {
            play(network);
            let game = &network.guests[0].game;
            assert!(lead.contains(&(game.frame() - network.room.frame().number)));
            shown.insert(game.frame(), game.state().unwrap().latest[0]);
        });
        network.run_ms(200, play);
        assert!(shown.len() >= 99);
        assert!(shown.iter().all(|(&frame, &input)| network.truth[frame as usize].0.inputs[0] == input));
    }
}

#[test]
fn it_waits_at_the_end_of_its_window_and_catches_up_from_a_keyframe() {
    let mut network = Network::duel(30, |_, policy| policy.keyframe_interval = Duration::from_secs(1));
    network.run_ms(1000, play);
    network.guests[0].is_online = false;
    network.run_ms(4000, play);
    let game = &network.guests[0].game;
    assert_eq!(game.frame(), game.confirmed_frame() + 8);
    network.guests[0].is_online = true;
    network.run_ms(1000, play);
    assert!(network.guests[0].events.iter().any(|event| matches!(event, Event::Restore(_))));
    check_settles(&mut network);
}

#[test]
fn each_order_runs_once_through_a_pause() {
    let mut network: Network =
        Network::duel(40, |start, policy| (start.fill, policy.on_drop) = (Fill::Empty, OnDrop::Pause));
    network.run_ms(1000, |_| ());
    for order in 1..=30 {
        assert!(network.guests[0].game.input(order));
        network.guests[1].is_online = !(10..20).contains(&order);
        network.run_ms(order as u32 % 4 * 30, |network| check_confirmed(network));
    }
    check_settles(&mut network);
    let orders = network.truth.iter().map(|(frame, _)| frame.inputs[0]).filter(|&order| order != 0);
    assert_eq!(Vec::from_iter(orders), Vec::from_iter(1..=30));
    assert_eq!((0..300).filter(|_| network.guests[0].game.input(1)).count(), 256);
}

#[test]
fn the_controls_answer_at_once_after_the_players_own_outage() {
    let mut network: Network = Network::duel(30, |_, policy| policy.on_drop = OnDrop::Pause);
    network.run_ms(1000, play);
    network.guests[0].is_online = false;
    network.run_ms(4000, play);
    network.guests[0].is_online = true;
    network.guests[0].game.input(-1);
    network.run_ms(1000, |_| ());
    assert_eq!(network.room.frame().inputs[0], -1);
}

#[test]
fn a_spectator_guesses_nothing_and_the_end_leaves_no_guess() {
    let mut network = Network::duel(50, |_, _| ());
    network.run_ms(3000, play);
    network.seat(Seat::Spectator, 50);
    let mut confirmed = 0;
    network.run_ms(1000, |network| {
        play(network);
        let game = &mut network.guests[2].game;
        assert!(!game.input(1) && game.frame() == game.confirmed_frame() && game.frame() <= confirmed + 64);
        confirmed = game.frame();
    });
    network.room.end("time");
    network.run_ms(1000, play);
    let (last, state) = network.truth.last().unwrap();
    for guest in &network.guests {
        assert_eq!((guest.game.frame(), guest.game.state()), (last.number, Some(state)));
        assert!(matches!(guest.events.last(), Some(Event::Closed(bye)) if bye.code == ByeCode::Ended));
    }
}

/// Its steps are counted in a place that its copies share, and frame 40 depends on that count.
#[derive(Clone)]
struct Leaky(Sums, Rc<Cell<i64>>);

impl Game for Leaky {
    fn init(start: &Start) -> Result<Self, String> {
        if start.code_hash != 0 {
            return Err("other code".into());
        }
        Ok(Self(Sums::init(start)?, Rc::default()))
    }

    fn step(&mut self, frame: &Frame) {
        self.0.step(frame);
        self.1.set(self.1.get() + 1);
        if frame.number == 40 {
            self.0.latest[1] = self.1.get();
        }
    }

    fn encode(&self) -> Vec<u8> {
        self.0.encode()
    }

    fn decode(encoded: &[u8]) -> Result<Self, String> {
        Ok(Self(Sums::decode(encoded)?, Rc::default()))
    }
}

#[test]
fn a_desync_is_reported_at_its_frame_and_put_right() {
    let mut network: Network<Leaky> =
        Network::duel(50, |_, policy| policy.keyframe_interval = Duration::from_millis(100));
    network.run_ms(3000, press);
    assert_eq!(Vec::from_iter(network.desyncs.iter().map(|desync| desync.frame)), [40, 40]);
    assert_eq!(network.desyncs[0].differences().unwrap()[0].path, "state.latest[2]");
    let game = &network.guests[0].game;
    assert!(game.confirmed_frame() > 100);
    assert_eq!(game.confirmed_state().unwrap().0, network.truth[game.confirmed_frame() as usize].1);
}

#[test]
fn a_game_that_refuses_the_match_leaves_it() {
    let mut network: Network<Leaky> = Network::duel(5, |start, _| start.code_hash = 1);
    network.run_ms(500, press);
    assert!(matches!(&network.guests[0].events[..], [Event::Closed(bye)] if bye.text == "other code"));
    assert_eq!(network.room.absent().len(), 2);
}

#[test]
fn the_sync_test_names_the_frame_and_the_field() {
    let start = Start::new(1, 2);
    assert_eq!(sync_test::<Sums>(&start, 100, 8, |_, slot, frame| (frame * u32::from(slot)).into()), Ok(()));
    assert_eq!(sync_test::<Leaky>(&start, 39, 8, |_, _, _| 0), Ok(()));
    let error = sync_test::<Leaky>(&start, 100, 8, |_, _, _| 0).unwrap_err();
    assert!(matches!(error, SyncError::Differs { frame: 40, from: 32, .. }));
    assert!(error.to_string().starts_with("frame 40 differs when it is run again from frame 32\n  state.latest[2]: "));
}
