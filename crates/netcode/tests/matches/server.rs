//! A host for one room behind a UDP listener. A ticket is the seat's number.

use std::collections::BTreeMap;
use std::time::Duration;

use skyloom_netcode::lockstep::room::{Event, Policy};
use skyloom_netcode::lockstep::{Desync, Hello, Room, Seat, Start};
use skyloom_netcode::udp::{self, Listener};

use crate::game::Game;
use crate::network::{Address, Network, Way};

pub struct Server {
    pub room: Room,
    pub listener: Listener<Address>,
    /// What the streams that have not finished their hello have sent.
    greeting: BTreeMap<u64, Vec<u8>>,
    game: Option<Game>,
    last_frame: u32,
    pub desyncs: Vec<Desync>,
    pub replay: Vec<u8>,
    pub has_ended: bool,
}

impl Server {
    pub fn new(start: Start, policy: Policy, last_frame: u32) -> Self {
        let game = policy.simulated.then(|| Game::new(&start));
        let (room, listener) = (Room::new(start, policy, Duration::ZERO).unwrap(), Listener::new([7; 16], 1000));
        let (greeting, desyncs, replay) = Default::default();
        Self { room, listener, greeting, game, last_frame, desyncs, replay, has_ended: false }
    }

    pub fn run(&mut self, network: &mut Network, now: Duration) {
        self.carry_out(network, now);
        while now >= self.room.deadline() && self.room.tick(now) {
            let frame = self.room.seal(|slot| -i64::from(slot)).clone();
            if let Some(game) = &mut self.game {
                game.step(&frame, None);
                self.room.record_state(game.encode()).unwrap();
            }
            if frame.number.is_multiple_of(self.room.start().rate_hz.into()) {
                self.replay.extend(self.room.take_replay());
            }
            if frame.number == self.last_frame {
                self.room.end("time");
            }
        }
        self.carry_out(network, now);
        self.listener.tick(now);
        self.carry_out(network, now);
    }

    fn carry_out(&mut self, network: &mut Network, now: Duration) {
        loop {
            if let Some(event) = self.room.next_event() {
                self.obey_room(event, now);
                continue;
            }
            match self.listener.next_event() {
                Some(udp::Event::Send(client, datagram)) => network.send(Way::ToClient, client, datagram, now),
                Some(udp::Event::Opened(id, _)) => _ = self.greeting.insert(id, Vec::new()),
                Some(udp::Event::Received(id, bytes)) => self.receive(id, &bytes, now),
                Some(udp::Event::Closed(id, _)) => self.room.lose(id),
                _ => return,
            }
        }
    }

    fn obey_room(&mut self, event: Event, now: Duration) {
        match event {
            Event::Send(id, bytes) => self.listener.send(id, &bytes, now),
            Event::Close(id) => self.listener.close(id, now),
            Event::Desync(desync) => self.desyncs.push(desync),
            Event::Ended(_) => {
                self.replay.extend(self.room.take_replay());
                self.has_ended = true;
            }
            _ => {}
        }
    }

    fn receive(&mut self, id: u64, bytes: &[u8], now: Duration) {
        let Some(mut greeting) = self.greeting.remove(&id) else { return self.room.receive(id, bytes, now) };
        greeting.extend(bytes);
        let mut rest = greeting.as_slice();
        let hello = Hello::read(&mut rest).unwrap().expect("a hello fits one segment");
        match self.room.admit(id, Seat::from_number(hello.ticket[0]), &hello, now) {
            Ok(()) => self.room.receive(id, rest, now),
            Err(bye) => {
                self.listener.send(id, &bye.encode(), now);
                self.listener.close(id, now);
            }
        }
    }
}
