//! A room's rules, one at a time.

mod hostile;
mod replays;
mod streams;
mod table;

use std::time::Duration;

use skyloom_netcode::lockstep::room::{Event, OnDrop, Policy};
use skyloom_netcode::lockstep::{ByeCode, Fill, Hello, Room, Seat, Slots, Start, Status, client};

use table::Table;

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn inputs_of(table: &Table, slot: usize) -> Vec<i64> {
    table.guests[1].frames().iter().map(|frame| frame.inputs[slot - 1]).collect()
}

fn restores(table: &Table, guest: usize) -> Vec<u32> {
    let restored =
        |event: &client::Event| if let client::Event::Restore(key) = event { Some(key.frame.number) } else { None };
    table.guests[guest].events.iter().filter_map(restored).collect()
}

fn desync_frames(table: &Table) -> Vec<u32> {
    table
        .events
        .iter()
        .filter_map(|event| if let Event::Desync(desync) = event { Some(desync.frame) } else { None })
        .collect()
}

#[test]
fn frames_do_not_drift() {
    for rate_hz in [7, 15, 60] {
        let mut table = Table::full(1, |start, _| start.rate_hz = rate_hz);
        table.run_frames(600 * u32::from(rate_hz) + 1);
        let taken = *table.sealed_at.last().unwrap() - table.sealed_at[0];
        assert!(taken.abs_diff(seconds(600)) <= Duration::from_millis(7), "{taken:?} at {rate_hz} Hz");
    }
}

#[test]
fn a_short_stall_is_made_up_and_a_long_one_is_not() {
    let mut table = Table::full(1, |_, _| ());
    table.run_frames(1);
    table.now += Duration::from_millis(810);
    table.run_ms(1);
    assert_eq!(table.room.frame().number, 13);
    table.guests[0].is_muted = true;
    table.now += seconds(20);
    table.run_ms(100);
    assert_eq!((table.room.frame().number, table.room.absent()), (14, Slots(0)));
}

#[test]
fn an_input_takes_effect_after_the_delay_and_is_filled_by_the_rule() {
    for (fill, expected) in [(Fill::Repeat, [0, 0, 0, 5, 7, 7, 7]), (Fill::Empty, [0, 0, 0, 5, 6, 7, 0])] {
        let mut table = Table::full(2, |start, _| (start.input_delay, start.fill) = (2, fill));
        table.run_frames(1);
        assert!([5, 6, 7].into_iter().all(|input| table.guests[0].client.input(input)));
        table.run_frames(6);
        assert_eq!(inputs_of(&table, 1), expected);
    }
}

#[test]
fn a_held_input_is_held_again_after_a_reconnection() {
    let mut table = Table::full(2, |start, _| start.input_delay = 0);
    table.guests[0].client.input(i64::MIN);
    table.run_frames(2);
    table.hang_up(0);
    table.run_frames(2);
    table.connect(0);
    table.run_frames(2);
    assert_eq!(inputs_of(&table, 1), [i64::MIN, i64::MIN, -1, -1, i64::MIN, i64::MIN]);
}

#[test]
fn everyone_sees_a_join_or_a_leave_in_the_same_frame() {
    let mut table = Table::new(3, |_, policy| policy.wait = seconds(1));
    for seat in [Seat::Player(1), Seat::Player(2), Seat::Spectator] {
        table.seat(seat);
    }
    table.run_ms(900);
    assert_eq!(table.room.status(), Status::Waiting(Slots(0b100)));
    table.run_frames(2);
    table.seat(Seat::Player(3));
    table.hang_up(0);
    table.run_frames(2);
    table.connect(0);
    table.run_frames(1);
    for guest in &table.guests {
        let changes: Vec<_> = guest.frames().iter().map(|frame| (frame.joined.0, frame.left.0)).collect();
        assert_eq!(changes, [(0b011, 0), (0, 0), (0b100, 0b001), (0, 0), (0b001, 0)]);
    }
}

#[test]
fn a_player_can_pause_the_match_only_for_its_allowance() {
    let mut table = Table::full(2, |_, policy| (policy.on_drop, policy.pause) = (OnDrop::Pause, seconds(3)));
    table.run_frames(1);
    table.hang_up(0);
    table.run_ms(2000);
    assert_eq!((table.room.status(), table.room.frame().number), (Status::Paused(Slots(1)), 1));
    table.connect(0);
    table.run_frames(1);
    assert_eq!(table.room.frame().present, Slots(0b11));
    table.hang_up(0);
    table.run_ms(900);
    assert_eq!(table.room.frame().number, 2);
    table.run_ms(500);
    assert_eq!((table.room.status(), table.room.frame().present), (Status::Running, Slots(0b10)));
}

#[test]
fn no_pause_waits_for_a_player_who_has_left_or_was_kicked() {
    let mut table = Table::full(3, |_, policy| policy.on_drop = OnDrop::Pause);
    table.run_frames(1);
    table.guests[0].client.leave();
    table.room.kick(2, "cheating");
    table.run_ms(100);
    assert_eq!(table.room.frame().present, Slots(0b100));
    assert_eq!(table.guests[1].bye().unwrap().to_string(), "kicked: cheating");
}

#[test]
fn a_latecomer_starts_from_a_keyframe_and_a_short_gap_is_filled_with_frames() {
    for simulated in [true, false] {
        let mut table =
            Table::full(2, |_, policy| (policy.simulated, policy.keyframe_interval) = (simulated, seconds(4)));
        table.run_frames(110);
        table.hang_up(0);
        table.run_frames(20);
        table.connect(0);
        let spectator = table.seat(Seat::Spectator);
        // With one player gone, a relay has nobody to confirm the state of frame 120.
        assert_eq!(restores(&table, spectator), [if simulated { 120 } else { 60 }]);
        assert_eq!(table.guests[spectator].frames().last(), Some(&table.room.frame()));
        assert_eq!((restores(&table, 0), table.guests[0].frames().len()), (vec![], 130));
    }
}

#[test]
fn a_slow_client_is_sent_a_bounded_backlog_and_then_every_frame() {
    let mut table = Table::full(2, |start, policy| (start.rate_hz, policy.max_lag) = (60, seconds(100)));
    table.guests[0].is_running = false;
    table.run_frames(3000);
    let waiting = std::iter::from_fn(|| table.guests[0].client.next_event());
    assert_eq!(waiting.filter(|event| matches!(event, client::Event::Frame(_))).count(), 1024);
    assert_eq!(table.guests[1].frames().len(), 3000);
    table.guests[0].is_running = true;
    table.run_frames(5);
    assert!(table.guests[0].frames().iter().map(|frame| frame.number).eq(1025..=3005));
}

#[test]
fn a_client_that_is_silent_or_keeps_losing_ground_is_dropped() {
    let mut table = Table::full(3, |_, policy| policy.max_lag = seconds(8));
    (table.guests[0].is_muted, table.guests[1].is_running) = (true, false);
    table.run_ms(4900);
    assert_eq!(table.room.absent(), Slots(0));
    table.run_ms(3500);
    let left = |slot, why: &str| Event::Left(Seat::Player(slot), why.into());
    assert_eq!(table.events[3..], [left(1, "nothing has been heard from it"), left(2, "it has fallen too far behind")]);
    assert!(table.guests[0].client.needs_connection(table.now));
}

#[test]
fn a_later_connection_takes_the_slot_but_a_held_up_one_does_not() {
    let mut table = Table::full(1, |_, _| ());
    let held_up = table.hello(0);
    table.connect(0);
    assert_eq!(table.room.admit(99, Seat::Player(1), &held_up, table.now).unwrap_err().code, ByeCode::Retry);
    table.seat(Seat::Player(1));
    assert_eq!(table.guests[0].bye().unwrap().code, ByeCode::Replaced);
    assert_eq!(table.events, [Event::Joined(Seat::Player(1))]);
}

#[test]
fn seats_are_limited() {
    let mut table = Table::full(1, |_, policy| policy.max_spectators = 1);
    let byes = [Seat::Spectator, Seat::Spectator, Seat::Player(2)].map(|seat| {
        let guest = table.seat(seat);
        table.guests[guest].bye().map(|bye| bye.code)
    });
    assert_eq!(byes, [None, Some(ByeCode::Denied), Some(ByeCode::Denied)]);
}

#[test]
fn bad_bytes_close_only_their_own_connection() {
    let cases: [(Seat, &[u8], &str); 9] = [
        (Seat::Spectator, &[3, 2, 5, 2], "a spectator has no input"),
        (Seat::Player(1), &[4, 2, 0xff, 0x7f, 2], "over 256 frames ahead"),
        (Seat::Player(1), &[0x81, 0x04], "over the size limit"),
        (Seat::Player(1), &[0xff; 11], "too large"),
        (Seat::Player(1), &[1, 99], "unknown kind"),
        (Seat::Player(1), &[2, 3, 100], "was not sent"),
        (Seat::Player(1), &[10, 4, 100, 0, 0, 0, 0, 0, 0, 0, 0], "not sealed"),
        (Seat::Player(1), &[3, 5, 1, 0], "unasked"),
        (Seat::Player(1), &[2, 7, 0].repeat(2001), "over 200 messages a second"),
    ];
    for (seat, bytes, cause) in cases {
        let mut table = Table::full(2, |_, _| ());
        let guest = table.seat(seat);
        table.run_frames(3);
        table.say(guest, bytes);
        table.run_frames(3);
        let bye = table.guests[guest].bye().unwrap();
        assert!(bye.code == ByeCode::Invalid && bye.text.contains(cause), "{bye}");
        assert_eq!((table.guests[1].bye(), table.guests[1].frames().len()), (None, 6));
    }
}

#[test]
fn a_hello_of_another_version_is_told_so() {
    assert_eq!(Hello::read(&mut &[2, 1][..]), Ok(None));
    assert_eq!(
        Hello::read(&mut &[2, 1, 9][..]).unwrap_err().to_string(),
        "version: this server speaks version 1, not 9"
    );
}

#[test]
fn a_hash_that_was_lost_with_its_connection_is_still_judged() {
    let mut table = Table::full(2, |_, policy| policy.simulated = true);
    (table.guests[0].differs_from, table.guests[0].is_muted) = (5, true);
    table.run_frames(10);
    table.hang_up(0);
    table.guests[0].is_muted = false;
    table.connect(0);
    table.guests[0].differs_from = u32::MAX;
    table.run_frames(10);
    assert_eq!((desync_frames(&table), restores(&table, 0)), (vec![5], vec![0]));
}

#[test]
fn a_desync_in_the_last_frame_is_reported_before_the_end() {
    let mut table = Table::full(3, |_, policy| policy.max_length = seconds(1));
    table.guests[2].differs_from = 15;
    table.run_ms(2000);
    assert_eq!(desync_frames(&table), [15; 3], "it differs again each time that it is put back");
    assert_eq!(table.events.last(), Some(&Event::Ended("the match has reached its time limit".into())));
    let codes: Vec<_> = table.guests.iter().map(|guest| guest.bye().unwrap().code).collect();
    assert_eq!(codes, [ByeCode::Ended, ByeCode::Ended, ByeCode::Desync]);
}

#[test]
fn spectators_cannot_outvote_a_player_or_fill_the_log() {
    let mut table = Table::full(2, |_, _| ());
    for _ in 0..10 {
        let spectator = table.seat(Seat::Spectator);
        table.guests[spectator].differs_from = 3;
    }
    table.run_frames(30);
    assert_eq!(desync_frames(&table), [3; 8]);
    assert_eq!((restores(&table, 0), restores(&table, 1), table.room.absent()), (vec![], vec![], Slots(0)));
}

#[test]
fn a_room_that_nobody_uses_ends() {
    let mut table = Table::new(2, |_, policy| (policy.wait, policy.empty) = (seconds(2), seconds(3)));
    table.run_ms(4900);
    assert_eq!(table.events, []);
    table.run_ms(400);
    assert_eq!(table.events, [Event::Ended("everyone has left".into())]);
}

#[test]
fn a_client_knows_the_first_frame_that_its_input_can_make() {
    let mut table = Table::full(2, |_, _| ());
    table.run_frames(30);
    for _ in 0..100 {
        table.run_ms(7);
        let lead = table.guests[0].client.first_open_frame(table.now).unwrap() - table.room.frame().number;
        let is_close_to_the_deadline = table.room.deadline() - table.now <= Duration::from_millis(15);
        assert!(lead == 1 || lead == 2 && is_close_to_the_deadline, "{lead}");
    }
}

#[test]
fn ten_players_who_all_change_32_bits_take_under_100_bytes_a_frame() {
    let (mut table, mut rng) = (Table::full(10, |_, _| ()), fastrand::Rng::with_seed(1));
    for _ in 0..150 {
        table.guests.iter_mut().for_each(|guest| assert!(guest.client.input(rng.i32(..).into())));
        table.run_frames(1);
    }
    assert!((150 * 45..150 * 100).contains(&table.guests[0].bytes_received));
}

#[test]
fn settings_out_of_range_are_refused_by_name() {
    let refusal = |set: fn(&mut Start, &mut Policy)| {
        let (mut start, mut policy) = (Start::new(0, 2), Policy::default());
        set(&mut start, &mut policy);
        Room::new(start, policy, Duration::ZERO).unwrap_err().to_string()
    };
    assert_eq!(refusal(|start, _| start.players = 61), "players must be from 1 to 60");
    assert_eq!(refusal(|start, _| start.rate_hz = 0), "rate_hz must be from 1 to 60");
    assert_eq!(refusal(|_, policy| policy.wait = Duration::MAX), "a time is over a day");
    assert_eq!(refusal(|_, policy| policy.max_length = Duration::from_millis(86_400_001)), "a time is over a day");
}
