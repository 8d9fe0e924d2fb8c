//! A simulated room, and matches that reach it through pipes with a delay, on a fake clock.

use std::collections::VecDeque;
use std::time::Duration;

use skyloom_netcode::lockstep::client::Event;
use skyloom_netcode::lockstep::room::{self, Policy};
use skyloom_netcode::lockstep::{Client, Desync, Frame, Hello, Room, Seat, Start};
use skyloom_netcode::rollback::{Game, Match};
use skyloom_netcode::state::{Table, Value};

/// `mix` depends on every input, join and leave so far, and on their order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sums {
    pub mix: i64,
    pub latest: Vec<i64>,
}

impl Game for Sums {
    fn init(start: &Start) -> Result<Self, String> {
        Ok(Self { mix: start.seed as i64, latest: vec![0; start.players.into()] })
    }

    fn step(&mut self, frame: &Frame) {
        for part in frame.inputs.iter().copied().chain([frame.joined.0 as i64, frame.left.0 as i64]) {
            self.mix = self.mix.wrapping_mul(31).wrapping_add(part);
        }
        self.latest.clone_from(&frame.inputs);
    }

    fn encode(&self) -> Vec<u8> {
        let latest = Table::list(self.latest.iter().copied());
        Value::from(Table::from_iter([("mix", Value::from(self.mix)), ("latest", latest.into())])).encode().unwrap()
    }

    fn decode(encoded: &[u8]) -> Result<Self, String> {
        let integer = |value: &Value| if let Value::Integer(integer) = value { *integer } else { panic!("{value:?}") };
        let Ok(Value::Table(state)) = Value::decode(encoded) else { return Err("no state".into()) };
        let Value::Table(latest) = state.get("latest") else { return Err("no inputs".into()) };
        Ok(Self { mix: integer(state.get("mix")), latest: latest.iter().map(|(_, input)| integer(input)).collect() })
    }
}

type Pipe = VecDeque<(Duration, Vec<u8>)>;

pub struct Guest<G> {
    pub game: Match<G>,
    pub one_way: Duration,
    pub is_online: bool,
    /// Its clock gains this many milliseconds a second.
    pub drift: u32,
    pub events: Vec<Event>,
    seat: Seat,
    peer: Option<u64>,
    is_admitted: bool,
    up: Pipe,
    down: Pipe,
}

pub struct Network<G = Sums> {
    pub room: Room,
    pub guests: Vec<Guest<G>>,
    /// The true frames and the states after them, from frame 0.
    pub truth: Vec<(Frame, Sums)>,
    pub desyncs: Vec<Desync>,
    now: Duration,
    last_peer: u64,
}

impl<G: Game> Network<G> {
    /// Two players at 50 Hz, so that a frame is 20 ms.
    pub fn duel(one_way_ms: u64, set: impl FnOnce(&mut Start, &mut Policy)) -> Self {
        let (mut start, mut policy) = (Start::new(7, 2), Policy::default());
        (start.rate_hz, policy.simulated) = (50, true);
        set(&mut start, &mut policy);
        let truth = vec![(Frame::initial(2), Sums::init(&start).unwrap())];
        let room = Room::new(start, policy, Duration::ZERO).unwrap();
        let mut network =
            Self { room, guests: Vec::new(), truth, desyncs: Vec::new(), now: Duration::ZERO, last_peer: 0 };
        (1..=2).for_each(|slot| network.seat(Seat::Player(slot), one_way_ms));
        network
    }

    pub fn seat(&mut self, seat: Seat, one_way_ms: u64) {
        self.guests.push(Guest {
            game: Match::new(Client::new("", self.guests.len() as u64), 8),
            one_way: Duration::from_millis(one_way_ms),
            is_online: true,
            drift: 0,
            events: Vec::new(),
            seat,
            peer: None,
            is_admitted: false,
            up: Pipe::new(),
            down: Pipe::new(),
        });
    }

    /// `each` is run after every millisecond.
    pub fn run_ms(&mut self, milliseconds: u32, mut each: impl FnMut(&mut Self)) {
        for _ in 0..milliseconds {
            self.now += Duration::from_millis(1);
            (0..self.guests.len()).for_each(|index| self.run_guest(index));
            self.run_room();
            each(self);
        }
    }

    fn run_guest(&mut self, index: usize) {
        let guest = &mut self.guests[index];
        let own_time = self.now + self.now * guest.drift / 1000;
        if let Some(peer) = guest.peer.take_if(|_| !guest.is_online) {
            self.room.lose(peer);
            guest.game.client().disconnect();
            (guest.up, guest.down) = Default::default();
        }
        if guest.is_online && guest.game.client().needs_connection(own_time) {
            self.last_peer += 1;
            (guest.peer, guest.is_admitted) = (Some(self.last_peer), false);
            guest.game.client().connect(own_time);
        }
        while let Some(bytes) = arrived(&mut guest.down, self.now) {
            guest.game.client().receive(&bytes, own_time);
        }
        guest.game.update(own_time, |event, _| guest.events.push(event));
        let output = guest.game.client().take_output(own_time);
        guest.up.extend((!output.is_empty()).then_some((self.now + guest.one_way, output)));
        while let (Some(bytes), Some(peer)) = (arrived(&mut guest.up, self.now), guest.peer) {
            if std::mem::replace(&mut guest.is_admitted, true) {
                self.room.receive(peer, &bytes, self.now);
            } else {
                let hello = Hello::read(&mut bytes.as_slice()).unwrap().unwrap();
                self.room.admit(peer, guest.seat, &hello, self.now).unwrap();
            }
        }
    }

    fn run_room(&mut self) {
        while self.now >= self.room.deadline() && self.room.tick(self.now) {
            let (frame, mut state) = (self.room.seal(|_| 0).clone(), self.truth.last().unwrap().1.clone());
            state.step(&frame);
            self.room.record_state(state.encode()).unwrap();
            self.truth.push((frame, state));
        }
        while let Some(event) = self.room.next_event() {
            match event {
                room::Event::Send(peer, bytes) => {
                    if let Some(guest) = self.guests.iter_mut().find(|guest| guest.peer == Some(peer)) {
                        guest.down.push_back((self.now + guest.one_way, bytes));
                    }
                }
                room::Event::Desync(desync) => self.desyncs.push(desync),
                _ => {}
            }
        }
    }
}

fn arrived(pipe: &mut Pipe, now: Duration) -> Option<Vec<u8>> {
    pipe.front().filter(|(due, _)| *due <= now)?;
    pipe.pop_front().map(|(_, bytes)| bytes)
}
