//! Steps for a client or a replay reader, and what the Rust ones make of them. `follow.lua` is the other half.

use std::time::Duration;

use skyloom_netcode::lockstep::client::Event;
use skyloom_netcode::lockstep::{Client, Fill, Frame, Slots, Start, Status};
use skyloom_netcode::replay::Replay;

#[derive(Clone)]
pub struct Step {
    pub name: &'static str,
    /// The time in milliseconds, an input or a frame.
    pub number: i64,
    pub bytes: Vec<u8>,
}

pub fn hex(bytes: impl AsRef<[u8]>) -> String {
    bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn show_frame(Frame { number, inputs, present, joined, left, .. }: &Frame) -> String {
    let list = |slots: &Slots| Vec::from_iter(slots.iter());
    format!("{number} {inputs:?} {:x} {:?} {:?}", present.0, list(joined), list(left))
}

fn show_start(Start { game, code_hash, seed, players, rate_hz, input_delay, fill, data, .. }: &Start) -> String {
    let is_empty = *fill == Fill::Empty;
    format!("{} {code_hash:x} {seed:x} {players} {rate_hz} {input_delay} {is_empty} {}", hex(game), hex(data))
}

pub struct Follower {
    pub client: Client,
    pub lines: Vec<String>,
}

impl Follower {
    pub fn new() -> Self {
        Self { client: Client::new("ticket", u64::MAX - 1), lines: Vec::new() }
    }

    /// Gives the bytes that the client sends.
    pub fn follow(&mut self, step: &Step) -> Vec<u8> {
        let now = Duration::from_millis(step.number as u64);
        match step.name {
            "new" => self.client = Self::new().client,
            "connect" => self.client.connect(now),
            "disconnect" => self.client.disconnect(),
            "receive" => self.client.receive(&step.bytes, now),
            "input" => self.lines.push(format!("input {}", self.client.input(step.number))),
            "leave" => self.client.leave(),
            "update" => return self.update(now),
            "replay" => self.read_replay(&step.bytes, step.number as u32),
            other => panic!("{other} is no step"),
        }
        Vec::new()
    }

    fn update(&mut self, now: Duration) -> Vec<u8> {
        for _ in 0..40 {
            let Some(event) = self.client.next_event() else { break };
            self.lines.push(match event {
                Event::Started(start, seat) => format!("started {} {}", seat.number(), show_start(&start)),
                Event::Restore(keyframe) => format!("restore {} {}", show_frame(&keyframe.frame), hex(keyframe.state)),
                Event::Status(Status::Waiting(missing)) => format!("waiting {:x}", missing.0),
                Event::Status(Status::Running) => "running 0".into(),
                Event::Status(Status::Paused(missing)) => format!("paused {:x}", missing.0),
                Event::Status(Status::Over(last)) => format!("over {last:x}"),
                Event::Closed(bye) => format!("closed {} {}", bye.code.name(), hex(bye.text)),
                Event::Frame(frame) => {
                    self.client.report(frame.number, frame.number.to_le_bytes().into());
                    format!("frame {}", show_frame(&frame))
                }
                other => panic!("the Lua client has nothing like {other:?}"),
            });
        }
        let (output, open_frame) = (self.client.take_output(now), self.client.first_open_frame(now));
        let is_needed = self.client.needs_connection(now);
        self.lines.push(format!("output {} {is_needed} {}", hex(&output), open_frame.map_or(-1, i64::from)));
        output
    }

    fn read_replay(&mut self, file: &[u8], after: u32) {
        let replay = match Replay::parse(file) {
            Ok(replay) => replay,
            Err(error) => return self.lines.push(error.to_string()),
        };
        let ending = hex(replay.ending().unwrap_or_default());
        self.lines.push(format!("replay {} {} {ending}", show_start(replay.start()), replay.last_frame()));
        for keyframe in replay.keyframes().map(|(number, _)| replay.seek(number).0) {
            self.lines.push(format!("{} {}", show_frame(&keyframe.frame), hex(&keyframe.state)));
        }
        for frame in replay.seek(after).1.filter(|frame| frame.number > after) {
            self.lines.push(format!("{} {}", show_frame(&frame), replay.hash(frame.number).map_or(-1, i64::from)));
        }
        for desync in replay.desyncs() {
            let slots = Vec::from_iter(desync.seats.iter().map(|seat| seat.number()).filter(|&slot| slot != 0));
            let [found, expected] = [&desync.found, &desync.expected].map(|state| hex(state.as_deref().unwrap_or(&[])));
            let arbiter = format!("{:?}", desync.arbiter).to_lowercase();
            self.lines.push(format!("desync {} {slots:?} {arbiter} {found} {expected}", desync.frame));
        }
    }
}
