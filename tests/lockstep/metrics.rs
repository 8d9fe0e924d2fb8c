//! The metrics of rooms.

use crate::desyncs::plant_fault;
use crate::link::Transport::{Tcp, Udp};
use crate::server::Server;
use crate::support::metrics::Metrics;

#[test]
fn rooms_clients_frames_and_desyncs_are_counted() {
    let server = Server::start("");
    let metrics = Metrics::of(&server.process);
    let (room, _waiting) = (server.open("game = 'sums'"), server.open(""));
    assert_eq!([metrics.value("skyloom_rooms"), metrics.value("skyloom_room_frames_total")], [2.0, 0.0]);

    let faulty = room.join(2, Tcp);
    plant_fault(&faulty);
    let _honest = room.join(1, Udp);
    room.await_heard("desync");
    assert_eq!([metrics.value("skyloom_room_clients"), metrics.value("skyloom_room_desyncs_total")], [2.0, 1.0]);
    server.run("local start = skynet.hpc() repeat until skynet.hpc() - start > 2e8");
    metrics.await_value("skyloom_room_frame_delay_seconds_total", |seconds| seconds > 0.15);

    room.call("close()");
    room.await_heard("end");
    assert_eq!(metrics.value("skyloom_rooms"), 1.0);
    assert_eq!(Some(metrics.value("skyloom_room_frames_total")), room.call("status()")["frame"].as_f64());
    metrics.await_value("skyloom_room_clients", |clients| clients == 0.0);
}

#[test]
fn the_rooms_of_a_killed_service_leave_the_count() {
    let server = Server::start("");
    let metrics = Metrics::of(&server.process);
    let _player = server.open("").join(1, Tcp);
    assert_eq!([metrics.value("skyloom_rooms"), metrics.value("skyloom_room_clients")], [1.0, 1.0]);
    server.run("skynet.timeout(10, function() require 'skynet.manager'.kill(skynet.self()) end)");
    metrics.await_value("skyloom_rooms", |rooms| rooms == 0.0);
    metrics.await_value("skyloom_room_clients", |clients| clients == 0.0);
}
