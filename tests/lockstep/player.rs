//! A real client on a thread of its own, which plays the rules of `sums.lua`.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread;
use std::time::{Duration, Instant};

use skyloom_netcode::lockstep::client::Event;
use skyloom_netcode::lockstep::{Bye, ByeCode, Client, Frame, Seat, Start, Status};
use skyloom_netcode::state::{Table, Value};

use crate::link::{Link, Transport};
use crate::support::{await_some, await_true};

#[derive(Clone, Default)]
pub struct Sums {
    seed: i64,
    data: Value,
    visits: i64,
    pub totals: Vec<i64>,
}

fn integer(value: &Value) -> i64 {
    if let Value::Integer(integer) = value { *integer } else { panic!("{value} is not an integer") }
}

impl Sums {
    pub fn new(start: &Start) -> Sums {
        let data = if start.data.is_empty() { Value::Nil } else { Value::decode(&start.data).unwrap() };
        Sums { seed: start.seed as i64, data, visits: 0, totals: vec![0; start.players.into()] }
    }

    fn restore(&mut self, encoded: &[u8]) {
        let Ok(Value::Table(state)) = Value::decode(encoded) else { panic!("the keyframe is not a state") };
        let Value::Table(totals) = state.get("totals") else { panic!("the keyframe has no totals") };
        (self.visits, self.totals) =
            (integer(state.get("visits")), totals.iter().map(|(_, total)| integer(total)).collect());
    }

    pub fn step(&mut self, frame: &Frame) {
        self.visits +=
            frame.joined.iter().map(i64::from).chain(frame.left.iter().map(|slot| 100 * i64::from(slot))).sum::<i64>();
        self.totals.iter_mut().zip(&frame.inputs).for_each(|(total, input)| *total += input);
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut state = Table::from_iter([("seed", self.seed), ("visits", self.visits)]);
        state.set("totals", Table::list(self.totals.iter().copied()));
        state.set("data", self.data.clone());
        Value::from(state).encode().unwrap()
    }
}

/// What a player has seen, and how it behaves.
pub struct Seen {
    pub client: Client,
    pub start: Option<Start>,
    pub seat: Option<Seat>,
    pub sums: Sums,
    pub frames: Vec<Frame>,
    pub statuses: Vec<Status>,
    /// The frames of the keyframes that it has taken.
    pub restores: Vec<u32>,
    pub bye: Option<Bye>,
    /// It adds 5 to the first total after each frame that passes this.
    pub is_faulty_at: Box<dyn Fn(u32) -> bool + Send>,
    /// Its connection is closed.
    pub is_away: bool,
    /// Its connection stays open, and it does nothing.
    pub is_frozen: bool,
    /// What it sends is lost.
    pub is_mute: bool,
    /// It pings, and runs no frames.
    pub is_stuck: bool,
}

impl Seen {
    pub fn frame(&self) -> u32 {
        self.frames.last().map_or(0, |frame| frame.number)
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Started(start, seat) => {
                (self.sums, self.start, self.seat) = (Sums::new(&start), Some(start), Some(seat))
            }
            Event::Restore(keyframe) => {
                self.sums = Sums::new(self.start.as_ref().unwrap());
                if keyframe.frame.number > 0 {
                    self.sums.restore(&keyframe.state);
                }
                self.restores.push(keyframe.frame.number);
            }
            Event::Frame(frame) => {
                self.sums.step(&frame);
                self.sums.totals[0] += if (self.is_faulty_at)(frame.number) { 5 } else { 0 };
                self.client.report(frame.number, self.sums.encode());
                self.frames.push(frame);
            }
            Event::Status(status) => self.statuses.push(status),
            Event::Closed(bye) => self.bye = Some(bye),
            other => panic!("unknown: {other:?}"),
        }
    }

    fn exchange(&mut self, link: &mut Link, now: Duration) -> std::io::Result<()> {
        let mut bytes = Vec::new();
        let received = link.receive(&mut bytes, now);
        if !bytes.is_empty() {
            self.client.receive(&bytes, now);
        }
        while let Some(event) = (!self.is_stuck).then(|| self.client.next_event()).flatten() {
            self.handle(event);
        }
        let output = self.client.take_output(now);
        received.and_then(|()| link.send(if self.is_mute { &[] } else { &output }, now))
    }
}

/// It leaves, with no word, when it is dropped.
pub struct Player(Arc<Mutex<Seen>>);

fn play(shared: &Weak<Mutex<Seen>>, transport: Transport, address: SocketAddr) {
    let (began, mut link) = (Instant::now(), None);
    while let Some(shared) = shared.upgrade() {
        thread::sleep(Duration::from_millis(4));
        let (mut seen, now) = (shared.lock().unwrap(), began.elapsed());
        if seen.is_frozen {
            continue;
        }
        if !seen.is_away && seen.client.needs_connection(now) {
            link = Link::open(transport, address).ok();
            seen.client.connect(now);
        }
        if seen.is_away || link.as_mut().is_none_or(|link| seen.exchange(link, now).is_err()) {
            link = None;
            seen.client.disconnect();
        }
    }
}

impl Player {
    pub fn start(transport: Transport, address: SocketAddr, ticket: &str) -> Player {
        let seen = Arc::new(Mutex::new(Seen {
            client: Client::new(ticket, fastrand::u64(..)),
            start: None,
            seat: None,
            sums: Sums::default(),
            frames: Vec::new(),
            statuses: Vec::new(),
            restores: Vec::new(),
            bye: None,
            is_faulty_at: Box::new(|_| false),
            is_away: false,
            is_frozen: false,
            is_mute: false,
            is_stuck: false,
        }));
        let shared = Arc::downgrade(&seen);
        thread::spawn(move || play(&shared, transport, address));
        Player(seen)
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap()
    }

    pub fn input(&self, input: i64) {
        assert!(self.seen().client.input(input));
    }

    #[track_caller]
    pub fn await_that(&self, what: &str, holds: impl Fn(&Seen) -> bool) {
        await_true(what, || holds(&self.seen()));
    }

    #[track_caller]
    pub fn await_more_frames(&self, count: usize) {
        let before = self.seen().frames.len();
        self.await_that("more frames come", |seen| seen.frames.len() >= before + count);
    }

    /// Waits until the latest frame has these.
    #[track_caller]
    pub fn await_inputs(&self, inputs: &[i64]) {
        self.await_that("a frame has the inputs", |seen| {
            seen.frames.last().is_some_and(|frame| frame.inputs == inputs)
        });
    }

    #[track_caller]
    pub fn await_bye(&self, code: ByeCode, text: &str) {
        let bye = await_some("it is sent a bye", || self.seen().bye.clone());
        assert!(bye.code == code && bye.text.contains(text), "{bye}");
    }
}
