//! What a room records, and what becomes of a file that is cut or damaged.

use std::time::Duration;

use skyloom_netcode::lockstep::room::Policy;
use skyloom_netcode::lockstep::{Frame, Room, Start};
use skyloom_netcode::replay::{Replay, ReplayError};
use skyloom_netcode::state;

use crate::seconds;
use crate::table::Table;

fn record() -> (Vec<u8>, Vec<Frame>) {
    let mut table = Table::full(2, |_, policy| (policy.simulated, policy.keyframe_interval) = (true, seconds(2)));
    let mut file = Vec::new();
    for frame in 1..=75 {
        table.guests[frame % 2].client.input(1000 * frame as i64);
        table.run_frames(1);
        if frame % 15 == 0 {
            file.extend(table.room.take_replay());
        }
    }
    table.room.end("a draw");
    table.run_ms(500);
    file.extend(table.room.take_replay());
    (file, table.guests[0].frames().into_iter().cloned().collect())
}

#[test]
fn a_replay_holds_the_match_and_seeks_by_keyframe() {
    let (file, frames) = record();
    let replay = Replay::parse(&file).unwrap();
    assert_eq!((replay.last_frame(), replay.ending()), (75, Some("a draw")));
    assert!((1..=75_u32).all(|frame| replay.hash(frame) == Some(state::hash(&frame.to_le_bytes()) as u32)));
    for (wanted, start) in [(0, 0), (29, 0), (30, 30), (74, 60), (1000, 75)] {
        let (keyframe, rest) = replay.seek(wanted);
        assert_eq!(keyframe.frame.number, start);
        assert_eq!(rest.collect::<Vec<_>>(), frames[start as usize..]);
    }
    assert_eq!(replay.seek(30).0.state, 30_u32.to_le_bytes());
}

#[test]
fn a_file_cut_anywhere_plays_up_to_its_last_whole_frame() {
    let (file, frames) = record();
    let first_readable = (0..).find(|&size| Replay::parse(&file[..size]).is_ok()).unwrap();
    let mut lengths = Vec::new();
    for size in first_readable..file.len() {
        let replay = Replay::parse(&file[..size]).unwrap();
        assert_eq!(replay.seek(0).1.collect::<Vec<_>>(), frames[..replay.last_frame() as usize]);
        assert_eq!(replay.ending(), None);
        lengths.push(replay.last_frame());
    }
    lengths.dedup();
    assert!(lengths.into_iter().eq(0..=75));
}

#[test]
fn zeros_after_the_last_block_count_as_a_cut() {
    let (mut file, _) = record();
    let end_block = 11 + 1 + "a draw".len();
    file.truncate(file.len() - end_block);
    file.extend([0; 4096]);
    assert_eq!(Replay::parse(&file).map(|replay| replay.last_frame()), Ok(75));
}

#[test]
fn every_flipped_bit_is_an_error() {
    let (file, _) = record();
    for bit in 0..file.len() * 8 {
        let mut damaged = file.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        match Replay::parse(&damaged).unwrap_err() {
            ReplayError::Damaged { offset, .. } => assert!(offset <= bit / 8),
            _ => assert!(bit / 8 < 9),
        }
    }
}

#[test]
fn a_later_format_is_named() {
    let error = Replay::parse(b"SKYLOOMR\x02").unwrap_err();
    assert_eq!(error.to_string(), "it is of format 2, and this release reads up to 1");
}

/// A match with a keyframe of that size after each frame, whose replay is taken up to some frame, and at its end.
fn with_keyframes(frames: u32, bytes: usize, taken_until: u32) -> Replay {
    let mut policy = Policy::default();
    (policy.simulated, policy.keyframe_interval, policy.empty) = (true, Duration::from_millis(1), seconds(3600));
    let mut room = Room::new(Start::new(1, 2), policy, Duration::ZERO).unwrap();
    let mut file = Vec::new();
    room.begin();
    while room.frame().number < frames {
        if room.tick(room.deadline()) {
            let number = room.frame().number + 1;
            room.seal(|_| number.into());
            room.record_state(vec![number as u8; bytes]).unwrap();
            if number <= taken_until {
                file.extend(room.take_replay());
            }
        }
    }
    file.extend(room.take_replay());
    Replay::parse(&file).unwrap()
}

#[test]
fn a_replay_that_nobody_takes_keeps_every_frame_and_8_mib_of_keyframes() {
    let whole = with_keyframes(12, 1_000_000, 12);
    assert!(whole.keyframes().map(|(number, _)| number).eq(0..=12));
    for taken_until in [0, 2] {
        let kept = with_keyframes(12, 1_000_000, taken_until);
        assert!(kept.keyframes().eq(whole.keyframes().filter(|&(number, _)| number <= taken_until || number > 4)));
        assert!(kept.seek(0).1.eq(whole.seek(0).1) && (1..=12).all(|frame| kept.hash(frame) == whole.hash(frame)));
    }
}

#[test]
fn a_long_replay_seeks_to_any_keyframe() {
    let replay = with_keyframes(2100, 1, 0);
    let frames: Vec<_> = replay.seek(0).1.collect();
    for number in [1, 1023, 1024, 1025, 2048, 2100] {
        let (keyframe, rest) = replay.seek(number as u32);
        assert_eq!((&keyframe.frame, keyframe.state), (&frames[number - 1], vec![number as u8]));
        assert_eq!(rest.collect::<Vec<_>>(), frames[number..]);
    }
}
