//! A room's options, callbacks and methods.

use serde_json::{Value, json};
use skyloom_netcode::lockstep::{ByeCode, Fill, Seat, Slots, Status};

use crate::link::Transport::{Tcp, Udp, Websocket};
use crate::player::Player;
use crate::server::{Server, TRANSPORTS};
use crate::support::await_true;
use crate::support::client::http;

#[test]
fn players_on_every_transport_play_a_match_to_its_result() {
    let server = Server::start("");
    let on_frame = "function(frame, inputs, state) last = { frame, inputs, state.totals } end";
    let room = server
        .open(&format!("game = 'sums', players = 3, seed = -7, data = 'race', input_delay = 2, on_frame = {on_frame}"));
    assert_eq!(room.call("status()"), json!({ "phase": "waiting", "frame": 0, "absent": [1, 2, 3], "late_ms": 0.0 }));
    let players = [1, 2, 3].map(|slot| room.join(slot, TRANSPORTS[usize::from(slot) - 1]));
    let start = players[2].seen().start.clone().unwrap();
    assert_eq!((&*start.game, start.seed as i64, start.rate_hz, start.input_delay), ("sums", -7, 60, 2));
    assert_eq!(server.run("return require('skyloom.simulation').load('sums').code_hash"), start.code_hash as i64);
    assert_eq!(players[2].seen().seat, Some(Seat::Player(3)));

    players[1].input(20);
    players[2].input(i64::from(u32::MAX) * 3);
    players[0].await_inputs(&[0, 20, i64::from(u32::MAX) * 3]);
    assert!(room.call("status()")["late_ms"].as_f64() > Some(0.0));
    players[0].input(10);
    players.iter().for_each(|player| player.await_bye(ByeCode::Ended, "the game has a result"));
    assert_eq!(room.await_heard("end"), [json!("the game has a result"), json!({ "winner": 1 })]);
    assert_eq!(room.heard("join").iter().map(|call| call[0].clone()).collect::<Vec<_>>(), [1, 2, 3]);
    assert_eq!(room.heard("desync").len(), 0);

    let seen = players[0].seen();
    assert_eq!(seen.sums.totals[0], 100);
    assert!(players[1..].iter().all(|player| player.seen().frames == seen.frames));
    assert_eq!(server.run("return last"), json!([seen.frame(), seen.frames.last().unwrap().inputs, seen.sums.totals]));
    assert_eq!(room.await_phase("over")["frame"], seen.frame());
    Player::start(Tcp, server.address(Tcp), &room.ticket(1)).await_bye(ByeCode::Denied, "its match is over");
}

#[test]
fn a_relay_has_the_defaults_and_a_random_seed() {
    let server = Server::start("");
    let starts =
        ["", "game = 'sums', relay = true, data = 'raise'", "game = 'written in C#', relay = true"].map(|options| {
            let ticket = server.run(&format!("return lockstep.room {{ players = 1, {options} }}:ticket(1)"));
            assert_eq!(ticket.as_str().unwrap().len(), 32);
            let player = Player::start(Udp, server.address(Udp), ticket.as_str().unwrap());
            player.await_more_frames(1);
            player.seen().start.clone().unwrap()
        });
    assert_eq!((&*starts[0].game, starts[0].rate_hz, starts[0].input_delay, starts[0].fill), ("", 15, 1, Fill::Repeat));
    assert_eq!(starts.each_ref().map(|start| start.code_hash != 0), [false, true, false]);
    assert!(starts[0].seed != starts[1].seed && starts[0].data.is_empty());
}

#[test]
fn an_order_runs_once_with_an_empty_fill() {
    let server = Server::start("");
    let players = server.open("game = 'sums', fill = 'empty'").join_two();
    players[0].input(3);
    players[0].input(4);
    players[1].await_that("both have run", |seen| seen.sums.totals[0] >= 7);
    players[1].await_more_frames(5);
    assert_eq!(players[1].seen().sums.totals, [7, 0]);
}

#[test]
fn a_late_order_that_is_lost_with_its_connection_runs_once_over_the_next() {
    let server = Server::start("");
    let room = server.open("game = 'sums', players = 1, rate_hz = 15, fill = 'empty', on_drop = 'pause'");
    let player = room.join(1, Tcp);
    player.input(3);
    player.await_that("the first has run", |seen| seen.sums.totals == [3]);
    player.seen().is_mute = true;
    player.input(3);
    player.input(4);
    player.await_more_frames(6);
    player.seen().is_away = true;
    room.await_phase("paused");
    assert_eq!(player.seen().sums.totals, [3]);
    player.seen().is_mute = false;
    player.seen().is_away = false;
    player.await_that("all have run", |seen| seen.sums.totals[0] >= 10);
    player.await_more_frames(3);
    assert_eq!(player.seen().sums.totals, [10]);
}

#[test]
fn a_dropped_player_is_empty_or_played_by_the_ai_until_it_is_back() {
    let server = Server::start("");
    for (transport, (on_drop, stand_in)) in TRANSPORTS.into_iter().zip([("empty", 0), ("ai", 1002), ("ai", 1002)]) {
        let room = server.open(&format!("game = 'sums', on_drop = '{on_drop}'"));
        let (stayer, leaver) = (room.join(1, Tcp), room.join(2, transport));
        leaver.input(9);
        stayer.await_inputs(&[0, 9]);
        leaver.seen().is_away = true;
        stayer.await_inputs(&[0, stand_in]);
        assert_eq!(room.await_heard("leave"), [json!(2), json!("the connection has closed")]);
        assert_eq!(room.call("status()")["absent"], json!([2]));
        leaver.seen().is_away = false;
        stayer.await_inputs(&[0, 9]);
        room.call("close('enough')");
        leaver.await_bye(ByeCode::Ended, "enough");
        assert_eq!(room.await_heard("end"), [json!("enough"), Value::Null]);
        assert_eq!((room.heard("desync").len(), &leaver.seen().frames), (0, &stayer.seen().frames));
    }
}

#[test]
fn a_room_pauses_for_a_dropped_player_up_to_its_allowance() {
    let server = Server::start("");
    let room = server.open("on_drop = 'pause', pause_ms = 100000");
    let players = room.join_two();
    players[0].await_more_frames(1);
    players[1].seen().is_away = true;
    let paused = room.await_phase("paused");
    players[0].await_that("it is told", |seen| seen.statuses.last() == Some(&Status::Paused(Slots(2))));
    assert_eq!(room.call("status()")["frame"], paused["frame"]);
    players[1].seen().is_away = false;
    players[0].await_more_frames(3);

    let [stayer, leaver] = server.open("on_drop = 'pause', pause_ms = 100, timeout_ms = 60000").join_two();
    stayer.await_more_frames(1);
    let before = std::time::Instant::now();
    drop(leaver);
    stayer.await_that("it goes on", |seen| seen.statuses.ends_with(&[Status::Paused(Slots(2)), Status::Running]));
    assert!(before.elapsed().as_millis() >= 100);
}

#[test]
fn a_match_begins_and_ends_by_its_clocks_or_when_told() {
    let server = Server::start("");
    let room = server.open("");
    let player = room.join(1, Websocket);
    assert_eq!(room.await_phase("waiting")["absent"], json!([2]));
    room.call("begin()");
    player.await_more_frames(1);

    let abandoned = server.open("wait_ms = 0, empty_ms = 50");
    assert_eq!(abandoned.await_heard("end")[0], "everyone has left");
    let short = server.open("max_length_ms = 100");
    let players = short.join_two();
    players[0].await_bye(ByeCode::Ended, "time limit");
    assert_eq!(players[0].seen().frame(), 6);
    let unplayed = server.open("");
    unplayed.call("close()");
    assert_eq!(unplayed.await_heard("end")[0], "the room has been closed");
}

#[test]
fn a_kick_voids_the_ticket_and_a_second_client_replaces_the_first() {
    let server = Server::start("");
    let room = server.open("");
    for transport in TRANSPORTS {
        let (first, ticket) = (room.join(1, transport), room.ticket(1));
        let second = room.join(1, Tcp);
        first.await_bye(ByeCode::Replaced, "later connection");
        room.call("kick(1, 'be nice')");
        second.await_bye(ByeCode::Kicked, "be nice");
        Player::start(transport, server.address(transport), &ticket).await_bye(ByeCode::Denied, "unknown");
        assert_ne!(room.ticket(1), ticket);
    }
    assert_eq!(room.heard("leave"), vec![[json!(1), json!("be nice")]; 3]);
}

#[test]
fn a_late_spectator_starts_from_a_keyframe_of_any_size() {
    let server = Server::start("");
    for (options, transports) in [("game = 'sums'", &TRANSPORTS[..]), ("relay = true", &[Udp])] {
        let data = if transports.len() == 1 { "('x'):rep(20000)" } else { "'small'" };
        let room =
            server.open(&format!("{options}, keyframe_ms = 200, data = {data}, max_spectators = {}", transports.len()));
        let players = [room.join(1, Websocket), room.join(2, Udp)];
        players[0].input(1);
        players[0].await_that("over two seconds have passed", |seen| seen.frame() > 200);
        let spectators: Vec<_> = transports.iter().map(|&transport| room.join(0, transport)).collect();
        Player::start(Tcp, server.address(Tcp), &room.ticket(0)).await_bye(ByeCode::Denied, "another spectator");
        room.call("close()");
        room.await_heard("end");
        for spectator in spectators {
            spectator.await_bye(ByeCode::Ended, "closed");
            players[0].await_bye(ByeCode::Ended, "closed");
            let seen = spectator.seen();
            assert!(seen.restores.len() == 1 && seen.restores[0] > 120, "{:?}", seen.restores);
            assert_eq!(seen.sums.encode(), players[0].seen().sums.encode());
        }
        assert_eq!((&room.heard("join")[2][0], room.heard("desync").len()), (&Value::Null, 0));
    }
}

#[test]
fn the_largest_start_data_reaches_a_client_on_every_transport() {
    let server = Server::start("");
    let room = server.open("players = 4, data = ('x'):rep((1 << 20) - 10)");
    for (transport, slot) in TRANSPORTS.into_iter().zip(1..) {
        assert!(room.join(slot, transport).seen().start.as_ref().unwrap().data.len() > 1_048_000);
    }
}

#[test]
fn a_silent_or_lagging_client_is_dropped_and_catches_up_later() {
    let server = Server::start("");
    let (silent, lagging) =
        (server.open("timeout_ms = 1500, wait_ms = 0"), server.open("max_lag_ms = 1500, wait_ms = 0"));
    let players = [silent.join(1, Udp), lagging.join(1, Websocket)];
    players.iter().for_each(|player| player.await_more_frames(1));
    (players[0].seen().is_frozen, players[1].seen().is_stuck) = (true, true);
    assert_eq!(silent.await_heard("leave")[1], "nothing has been heard from it");
    assert_eq!(lagging.await_heard("leave")[1], "it has fallen too far behind");
    (players[0].seen().is_frozen, players[1].seen().is_stuck) = (false, false);
    for (player, room) in players.iter().zip([silent, lagging]) {
        let sealed = room.call("status()")["frame"].as_u64().unwrap() as u32;
        player.await_that("it has caught up", |seen| seen.frame() > sealed);
        assert!(player.seen().frames.iter().zip(1..).all(|(frame, number)| frame.number == number));
    }
}

#[test]
fn the_websocket_port_serves_pages() {
    let server = Server::start("http = function(url, method) return 200, method .. ' ' .. url end");
    assert_eq!(http(server.address(Websocket).port(), "GET /play", ""), Some((200, "GET /play".into())));
}

#[test]
fn rooms_that_have_ended_leave_nothing_behind() {
    let server = Server::start("");
    server.run("alive = setmetatable({}, { __mode = 'v' })");
    for (transport, number) in TRANSPORTS.into_iter().zip(1..) {
        let room = server.open(&format!("game = 'sums', replay = '{number}.replay'"));
        let players = [room.join(1, transport), room.join(2, transport)];
        players[0].await_more_frames(3);
        let keep = "local match = rooms[#rooms].match
            for _, part in pairs { match, match.core, match.game, match.recording } do table.insert(alive, part) end
            for _, client in pairs(match.clients) do table.insert(alive, client) end
            return #alive";
        assert!(server.run(&format!("collectgarbage 'stop' {keep}")).as_u64() == Some(6 * number));
        room.call("close()");
        room.await_heard("end");
    }
    server.run("rooms = nil collectgarbage 'restart'");
    await_true("all is collected", || server.run("collectgarbage() return next(alive) == nil") == true);
}
