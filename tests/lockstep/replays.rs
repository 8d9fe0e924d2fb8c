//! Replay files, through the end of their node and the trouble of their disk.

use std::fs;
use std::process::Command;

use skyloom_netcode::lockstep::ByeCode;
use skyloom_netcode::replay::Replay;
use skyloom_netcode::state;

use crate::link::Transport::{Tcp, Udp, Websocket};
use crate::player::{Player, Sums};
use crate::server::Server;
use crate::support::{PATIENCE, await_some, is_skipped_without, output_of};

/// Runs it from the start, and checks its frames against those that a player ran, and its hashes against the rules.
fn play(replay: &Replay, witness: &Player) {
    witness.await_that("it has run as much", |seen| seen.frame() >= replay.last_frame());
    let (mut sums, frames) = (Sums::new(replay.start()), replay.seek(0).1.collect::<Vec<_>>());
    assert_eq!(frames, witness.seen().frames[..replay.last_frame() as usize]);
    for frame in frames {
        sums.step(&frame);
        assert_eq!(replay.hash(frame.number), Some(state::hash(&sums.encode()) as u32));
    }
}

#[test]
fn a_killed_node_leaves_a_playable_replay() {
    let mut server = Server::start("");
    let players = server.open("game = 'sums', replay = 'new/folder/match.replay'").join_two();
    players[0].input(4);
    let path = server.folder.path().join("new/folder/match.replay");
    await_some("frames are on the disk", || {
        Replay::parse(&fs::read(&path).ok()?).ok().filter(|so_far| so_far.last_frame() > 70)
    });
    server.process.signal(libc::SIGKILL);
    server.process.wait_within(PATIENCE);
    let replay = server.replay("new/folder/match.replay");
    assert!(replay.last_frame() > 70 && replay.ending().is_none());
    play(&replay, &players[1]);
}

#[test]
fn sigterm_ends_the_matches_and_completes_their_replays() {
    let mut server = Server::start("");
    let on_end = "function(reason) skynet.sleep(10) skynet.error('on_end:', reason) end";
    let room = server
        .open(&format!("game = 'sums', players = 3, replay = 'match.replay', timeout_ms = 600000, on_end = {on_end}"));
    let players = [room.join(1, Udp), room.join(2, Websocket), room.join(3, Tcp)];
    server.open("replay = 'waiting.replay'");
    players[0].input(4);
    players[1].await_inputs(&[4, 0, 0]);
    players[2].seen().is_frozen = true;
    players[1].await_more_frames(2);
    server.process.signal(libc::SIGTERM);
    let ended = server.process.wait_within(PATIENCE);
    ended.expect(0, &["on_end: the server is stopping"]);
    ended.expect_no("has not finished");
    players[..2].iter().for_each(|player| player.await_bye(ByeCode::Ended, "the server is stopping"));
    let replay = server.replay("match.replay");
    assert_eq!((replay.ending(), replay.last_frame()), (Some("the server is stopping"), players[0].seen().frame()));
    play(&replay, &players[0]);
    assert_eq!(server.replay("waiting.replay").ending(), Some("the server is stopping"));
}

#[test]
fn a_file_that_exists_is_refused_and_left_alone() {
    let server = Server::start("");
    let before = fs::read(server.folder.path().join("config.lua")).unwrap();
    let problem = server.try_run("open { players = 2, replay = 'config.lua' }").unwrap_err();
    assert!(problem.contains("cannot write the replay config.lua: File exists"), "{problem}");
    assert_eq!(fs::read(server.folder.path().join("config.lua")).unwrap(), before);
}

/// A limit on the size of files fails writes as a full disk does, after part of the bytes.
#[test]
fn a_full_disk_loses_nothing_if_room_is_made_in_time() {
    if is_skipped_without(&["prlimit"]) {
        return;
    }
    let server = Server::start("");
    let limit = |bytes: &str| {
        let arguments = [format!("--pid={}", server.process.id()), format!("--fsize={bytes}:")];
        output_of(Command::new("prlimit").args(arguments));
    };
    limit("20000");
    let problem = server.try_run("open { players = 2, replay = 'large', data = ('x'):rep(30000) }").unwrap_err();
    assert!(problem.contains("File too large") && !server.folder.path().join("large").exists(), "{problem}");

    let open = |name| server.open(&format!("game = 'sums', replay = '{name}', data = ('x'):rep(19700)"));
    let (saved, lost) = (open("saved"), open("lost"));
    let (players, _others) = (saved.join_two(), lost.join_two());
    for name in ["saved", "lost"] {
        server.process.await_output(&format!("cannot write the replay {name}: File too large.*tried again"));
    }
    lost.call("close()");
    assert!(lost.await_heard("end")[2].as_str().unwrap().contains("File too large"));
    assert!(server.replay("lost").ending().is_none());

    limit("unlimited");
    server.process.await_output("the replay saved is being written again");
    saved.call("close()");
    assert_eq!(saved.await_heard("end").len(), 2);
    let replay = server.replay("saved");
    assert!(replay.ending().is_some());
    play(&replay, &players[0]);
    assert_eq!(server.process.output().matches("cannot write the replay saved").count(), 1);
}
