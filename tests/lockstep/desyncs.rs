//! What a room reports and saves when a client's state differs.

use serde_json::{Value, json};
use skyloom_netcode::lockstep::{ByeCode, Seat};

use crate::link::Transport::{Tcp, Udp, Websocket};
use crate::player::Player;
use crate::server::{Room, Server, TRANSPORTS};

/// Its state is wrong from frame 10, the first time that it runs that.
pub fn plant_fault(player: &Player) {
    let has_failed = std::cell::Cell::new(false);
    player.seen().is_faulty_at = Box::new(move |frame| frame == 10 && !has_failed.replace(true));
}

/// Checks the differences, and gives the rest of the report.
fn await_report(room: Room, expected: i64, found: i64) -> (Value, Option<String>) {
    let mut report = room.await_heard("desync").remove(0);
    let fields = report.as_object_mut().unwrap();
    let differences = json!([{ "path": "state.totals[1]", "expected": expected, "found": found }]);
    assert_eq!(fields.remove("differences"), Some(differences));
    let replay = fields.remove("replay").map(|path| path.as_str().unwrap().into());
    (report, replay)
}

#[test]
fn the_simulation_names_the_player_the_frame_and_the_field_and_saves_the_replay() {
    let server = Server::start("");
    for transport in TRANSPORTS {
        let room = server.open("game = 'sums', desync_folder = 'saved/here'");
        let faulty = room.join(2, transport);
        plant_fault(&faulty);
        let honest = room.join(1, Tcp);
        let (report, path) = await_report(room, 0, 5);
        assert_eq!(report, json!({ "frame": 10, "slots": [2], "arbiter": "simulation" }));
        let path = path.unwrap();
        assert!(path.starts_with("saved/here/"), "{path}");
        let replay = server.replay(&path);
        assert_eq!((replay.desyncs()[0].frame, &replay.desyncs()[0].seats[..]), (10, &[Seat::Player(2)][..]));
        server.process.await_output(&format!(
            r"has a desync: slot 2 at frame 10, by the simulation\n  state.totals\[1\]: 0 ~= 5\n  the replay is {path}"
        ));

        faulty.await_that("it has been put right", |seen| seen.restores == [0] && seen.sums.totals == [0, 0]);
        room.call("close()");
        room.await_heard("end");
        honest.await_bye(ByeCode::Ended, "closed");
        let replay = server.replay(&path);
        assert_eq!((replay.last_frame(), replay.ending().is_some()), (honest.seen().frame(), true));
        assert_eq!(room.heard("desync").len(), 1);
    }
}

#[test]
fn a_relay_goes_by_the_majority_or_names_everyone() {
    let server = Server::start("");
    let room = server.open("players = 3, replay = 'three.replay'");
    let faulty = room.join(3, Udp);
    plant_fault(&faulty);
    let _others = room.join_two();
    let expected = json!({ "frame": 10, "slots": [3], "arbiter": "majority" });
    assert_eq!(await_report(room, 0, 5), (expected, Some("three.replay".into())));
    assert_eq!(server.replay("three.replay").desyncs().len(), 1);

    let room = server.open("");
    let faulty = room.join(1, Websocket);
    plant_fault(&faulty);
    let _other = room.join(2, Tcp);
    let (report, path) = await_report(room, 0, 5);
    assert_eq!(report, json!({ "frame": 10, "slots": [1, 2] }));
    assert!(path.unwrap().starts_with("data/desyncs/"));
}

#[test]
fn a_spectator_with_other_rules_is_dropped_and_saves_nothing() {
    let server = Server::start("");
    let room = server.open("game = 'sums'");
    let spectator = room.join(0, Websocket);
    spectator.seen().is_faulty_at = Box::new(|frame| frame == 10);
    let players = room.join_two();
    assert_eq!(await_report(room, 0, 5), (json!({ "frame": 10, "slots": {}, "arbiter": "simulation" }), None));
    spectator.await_bye(ByeCode::Desync, "keeps differing");
    players[0].await_more_frames(3);
    assert!(players[0].seen().restores.is_empty() && !server.folder.path().join("data").exists());
}

#[test]
fn a_desync_is_reported_even_if_its_replay_cannot_be_saved() {
    let server = Server::start("");
    let room = server.open("game = 'sums', desync_folder = 'config.lua/folder'");
    let faulty = room.join(1, Tcp);
    plant_fault(&faulty);
    let _other = room.join(2, Tcp);
    assert_eq!(await_report(room, 0, 5).1, None);
    server.process.await_output("cannot write the replay config.lua/folder/.*: Not a directory");
}
