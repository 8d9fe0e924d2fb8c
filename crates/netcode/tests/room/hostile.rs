//! What one client can do to the others while it keeps to the protocol.

use skyloom_netcode::lockstep::room::{Event, OnDrop};
use skyloom_netcode::lockstep::{ByeCode, Seat, Status};

use crate::table::Table;
use crate::{desync_frames, inputs_of, restores, seconds};

#[test]
fn a_relay_takes_no_keyframe_from_one_player_alone() {
    for (hider, expected) in [(Some(0), &[][..]), (Some(1), &[]), (None, &[300])] {
        let mut table = Table::full(2, |_, policy| policy.keyframe_interval = seconds(1));
        hider.into_iter().for_each(|guest: usize| table.guests[guest].hides_states = true);
        table.run_frames(305);
        let spectator = table.seat(Seat::Spectator);
        assert_eq!(restores(&table, spectator), expected);
    }
}

#[test]
fn short_pauses_use_up_the_allowance_by_the_time_that_they_cost() {
    let mut table = Table::full(2, |start, policy| {
        (start.rate_hz, policy.on_drop, policy.pause) = (1, OnDrop::Pause, seconds(3));
    });
    table.run_frames(1);
    table.hang_up(0);
    while table.room.frame().number == 1 {
        table.run_ms(7);
        match (table.room.status(), table.guests[0].peer) {
            (Status::Paused(_), None) => table.connect(0),
            (Status::Running, Some(_)) => table.hang_up(0),
            _ => {}
        }
    }
    let held_up = table.sealed_at[1] - table.sealed_at[0] - seconds(1);
    assert!((seconds(3)..seconds(4)).contains(&held_up), "{held_up:?}");
}

#[test]
fn a_kicked_player_leaves_no_inputs_for_the_next() {
    let mut table = Table::full(2, |start, _| start.input_delay = 0);
    table.run_frames(1);
    let nines: Vec<u8> = (2..100).flat_map(|frame| [3, 2, frame, 18]).collect();
    table.say(0, &nines);
    table.run_frames(1);
    table.room.kick(1, "cheating");
    let heir = table.seat(Seat::Player(1));
    table.guests[heir].client.input(4);
    table.run_frames(3);
    assert_eq!(inputs_of(&table, 1), [0, 9, 4, 4, 4]);
}

#[test]
fn a_desync_counts_once_though_its_player_hangs_up_before_the_vote() {
    let mut table = Table::full(3, |_, _| ());
    (table.guests[0].is_running, table.guests[1].is_running, table.guests[2].differs_from) = (false, false, 5);
    table.run_frames(10);
    table.hang_up(2);
    (table.guests[0].is_running, table.guests[1].is_running) = (true, true);
    table.run_frames(5);
    assert_eq!(desync_frames(&table), [5]);
}

#[test]
fn hellos_are_limited_for_each_ticket() {
    for (seat, at_once, in_a_second) in [(Seat::Player(1), 20, 4), (Seat::Spectator, 25, 32)] {
        let mut table = Table::new(2, |_, policy| policy.max_spectators = 5);
        let guest = table.seat(seat);
        table.hang_up(guest);
        let admitted = |table: &mut Table| {
            let try_once = |_: &u32| {
                let hello = table.hello(guest);
                let outcome = table.room.admit(99, seat, &hello, table.now);
                table.room.lose(99);
                outcome.inspect_err(|bye| assert_eq!(bye.code, ByeCode::Retry)).is_ok()
            };
            (0..100).filter(try_once).count()
        };
        assert_eq!(1 + admitted(&mut table), at_once);
        let other = table.seat(Seat::Player(2));
        assert!(table.guests[other].peer.is_some());
        let mut later = 0;
        for _ in 0..2 {
            table.run_ms(500);
            later += admitted(&mut table);
        }
        assert_eq!(later, in_a_second);
    }
}

#[test]
fn the_end_waits_a_second_for_a_spectator_and_the_timeout_for_a_player() {
    for (seat, waited) in [(Seat::Spectator, 1), (Seat::Player(2), 20)] {
        for withholds_a_state in [false, true] {
            let mut table = Table::full(2, |_, policy| (policy.simulated, policy.timeout) = (true, seconds(20)));
            let guest = table.seat(seat);
            table.run_frames(3);
            table.guests[guest].is_muted = true;
            table.run_frames(1);
            if withholds_a_state {
                let (false_hash, acknowledgement) = ([10, 4, 4, 0, 0, 0, 0, 0, 0, 0, 0], [2, 3, 4]);
                table.say(guest, &[&false_hash[..], &acknowledgement].concat());
            }
            table.room.end("over");
            table.run_ms(waited * 1000 - 100);
            assert!(!table.events.contains(&Event::Ended("over".into())));
            table.run_ms(300);
            assert_eq!(table.events.last(), Some(&Event::Ended("over".into())));
            assert_eq!(desync_frames(&table).len(), usize::from(withholds_a_state));
        }
    }
}
