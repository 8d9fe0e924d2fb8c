//! The replay of each earlier format, in both readers. `replay_command.rs` verifies it.

use serde_json::json;
use skyloom_netcode::lockstep::Seat;
use skyloom_netcode::replay::Replay;

use crate::server::Server;
use crate::support::ROOT;

pub const FORMAT_1: &[u8] = include_bytes!("../fixtures/replays/format-1.replay");
pub const RACE: &str = include_str!("../fixtures/replays/race.lua");

#[test]
fn rust_opens_format_1() {
    let replay = Replay::parse(FORMAT_1).unwrap();
    let start = replay.start();
    assert_eq!((start.game.as_str(), start.seed as i64, start.code_hash), ("race", -2026, 3099028518700836016));
    assert_eq!((start.players, start.rate_hz, start.input_delay), (3, 30, 2));
    assert_eq!((replay.last_frame(), replay.ending()), (131, Some("the game has a result")));
    assert!((1..=131).all(|frame| replay.hash(frame).is_some()));
    assert!(replay.keyframes().map(|(number, _)| number).eq([0, 30, 60, 90, 120, 131]));
    let changes = replay.seek(0).1.map(|frame| (frame.number, frame.joined.0, frame.left.0));
    assert!(changes.filter(|(_, joined, left)| joined | left != 0).eq([(1, 7, 0), (21, 0, 4), (45, 4, 0)]));
    let [desync] = replay.desyncs() else { panic!("{:?}", replay.desyncs()) };
    assert_eq!((desync.frame, desync.seats.as_slice()), (70, &[Seat::Player(2)][..]));
    assert_eq!(desync.differences().unwrap()[0].to_string(), "state.runners[1].x: 204 ~= 1204");
}

#[test]
fn lua_opens_and_plays_format_1() {
    let found = Server::start("").run(&format!(
        "local states = require 'skyloom.state'
        local function read(name) return assert(io.open('{ROOT}/tests/fixtures/replays/' .. name, 'rb')):read 'a' end
        local replay = assert(require('skyloom.replay').parse(read 'format-1.replay'))
        local race = require('skyloom.simulation').load('race', function() return read 'race.lua' end)
        local playback, hashes, keyframes = replay:play(race), 0, 0
        while playback:step() do
          if replay:hash(playback.frame) == states.hash(playback.state) & 0xffffffff then hashes = hashes + 1 end
          if replay:keyframe(playback.frame).state == states.encode(playback.state) then keyframes = keyframes + 1 end
        end
        local desync = replay.desyncs[1]
        return {{
          race.code_hash == replay.start.code_hash, hashes, keyframes, replay.ending, desync.frame, desync.slots,
          states.differences(states.decode(desync.expected), states.decode(desync.found))[1].text,
        }}"
    ));
    assert_eq!(found, json!([true, 131, 5, "the game has a result", 70, [2], "state.runners[1].x: 204 ~= 1204"]));
}
