//! A player's or a spectator's side of a match.
//!
//! The game owns the connection. It calls [`Client::connect`] for each new one, gives the client what arrives, and
//! sends [`Client::take_output`] several times a frame. It runs the [events](Client::next_event) at its own pace.

mod clock;
mod messages;
mod reports;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::wire::ToRoom;
use super::{Bye, ByeCode, Fill, Frame, Hello, INPUT_WINDOW, Keyframe, Seat, Start, Status};
use clock::Clock;
use reports::Reports;

const PING_INTERVAL: Duration = Duration::from_millis(250);
const SILENCE: Duration = Duration::from_secs(5);
const SPARE_LEAD: Duration = Duration::from_millis(500);
/// While it catches up, a client acknowledges this often as well as with each ping.
const FRAMES_PER_ACK: u32 = 32;

/// What the game must do next.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Comes once, first. Make the initial state.
    Started(Start, Seat),
    /// Replace the state with this one, which may be older: the client has missed much, or has diverged.
    Restore(Keyframe),
    /// Step the state, and [report](Client::report) it.
    Frame(Frame),
    /// The match has begun, paused, gone on or ended.
    Status(Status),
    /// Comes once, last. Do not connect again.
    Closed(Bye),
}

#[derive(Debug)]
struct Match {
    start: Start,
    seat: Seat,
    received: Frame,
    /// The newest frame known to be sealed, which may not have come yet.
    sealed: u32,
    reports: Reports,
}

#[derive(Debug, Default)]
struct Link {
    unread: Vec<u8>,
    unsent: Vec<u8>,
    is_welcomed: bool,
    heard_at: Duration,
    ping_at: Duration,
    acked: u32,
}

/// One seat in one match, over any number of connections.
#[derive(Debug)]
pub struct Client {
    hello: Hello,
    joined: Option<Match>,
    link: Option<Link>,
    status: Option<Status>,
    clock: Clock,
    events: VecDeque<Event>,
    /// The last frame that the game has taken.
    taken: u32,
    /// Inputs that the room may lack, which a new connection must hear of.
    inputs: BTreeMap<u32, i64>,
    last_input: (u32, i64),
    /// Inputs that wait because the frame that they would be for already has one.
    queued_inputs: VecDeque<i64>,
    is_closed: bool,
}

impl Client {
    /// `session` is a random number, which tells this client from another with the same ticket.
    pub fn new(ticket: impl Into<Vec<u8>>, session: u64) -> Self {
        Self {
            hello: Hello { ticket: ticket.into(), session, attempt: 0, received: 0 },
            joined: None,
            link: None,
            status: None,
            clock: Clock::default(),
            events: VecDeque::new(),
            taken: 0,
            inputs: BTreeMap::new(),
            last_input: (0, 0),
            queued_inputs: VecDeque::new(),
            is_closed: false,
        }
    }

    /// Begins a new connection, and forgets any older one.
    pub fn connect(&mut self, now: Duration) {
        self.hello.attempt += 1;
        self.hello.received = self.joined.as_ref().map_or(0, |joined| joined.received.number);
        let mut link = Link { heard_at: now, ..Link::default() };
        self.hello.write(&mut link.unsent);
        self.link = Some(link);
    }

    /// Tells the client that its connection has closed.
    pub fn disconnect(&mut self) {
        self.link = None;
    }

    /// Whether to make a new connection: there is none, or the room has asked for one, or has been silent for 5 s.
    pub fn needs_connection(&self, now: Duration) -> bool {
        !self.is_closed && self.link.as_ref().is_none_or(|link| now > link.heard_at + SILENCE)
    }

    /// Takes bytes from the connection. If they break the protocol, the client closes with [`ByeCode::Invalid`].
    pub fn receive(&mut self, bytes: &[u8], now: Duration) {
        let Some(link) = &mut self.link else { return };
        link.heard_at = now;
        let mut unread = std::mem::take(&mut link.unread);
        unread.extend(bytes);
        let mut rest = unread.as_slice();
        if let Err(problem) = self.handle_all(&mut rest, now) {
            self.close(problem.into());
        }
        let used = unread.len() - rest.len();
        unread.drain(..used);
        if let Some(link) = &mut self.link {
            link.unread = unread;
        }
    }

    /// The next thing for the game to do. The room sends frames only so far past those that have been taken.
    pub fn next_event(&mut self) -> Option<Event> {
        let event = self.events.pop_front()?;
        match (&event, &mut self.joined) {
            (Event::Frame(frame), _) => self.taken = frame.number,
            (Event::Restore(keyframe), Some(joined)) => {
                self.taken = keyframe.frame.number;
                joined.reports.forget_hashes();
                if let Some(link) = self.link.as_mut().filter(|link| link.is_welcomed) {
                    link.acked = self.taken;
                    ToRoom::Restored { frame: self.taken }.write(&mut link.unsent);
                }
            }
            _ => {}
        }
        Some(event)
    }

    /// Tells the room the state after a frame that has been taken: its hash now, and its bytes if the room asks.
    pub fn report(&mut self, frame: u32, encoded_state: Vec<u8>) {
        if let Some(joined) = &mut self.joined {
            joined.reports.add(frame, encoded_state);
        }
    }

    /// Plays an input, [`Start::input_delay`] frames ahead. A frame takes one, so another waits for the next frame: the
    /// newest with [`Fill::Repeat`], and up to 256 in order with [`Fill::Empty`]. Gives false if it is not taken.
    pub fn input(&mut self, input: i64) -> bool {
        let Some(Match { start, seat: Seat::Player(_), .. }) = &self.joined else { return false };
        if start.fill == Fill::Repeat {
            self.queued_inputs.clear();
        }
        let has_room = self.queued_inputs.len() < INPUT_WINDOW as usize;
        self.queued_inputs.extend(has_room.then_some(input));
        self.play_queued_input();
        has_room
    }

    /// Plays an input for a chosen frame. Gives false unless that is after the last such frame, and within the window.
    pub fn input_for(&mut self, frame: u32, input: i64) -> bool {
        let Some(Match { seat: Seat::Player(_), sealed, .. }) = self.joined else { return false };
        if frame <= self.last_input.0 || frame > sealed + INPUT_WINDOW {
            return false;
        }
        self.last_input = (frame, input);
        self.inputs.insert(frame, input);
        self.say(&ToRoom::Input { frame, input });
        true
    }

    /// The first frame that an input sent now should be in time for. It is unknown while the room is not running.
    pub fn first_open_frame(&self, now: Duration) -> Option<u32> {
        self.clock.first_open_frame(now, self.joined.as_ref()?.start.rate_hz)
    }

    /// The last frame for which to play an input now. One cannot be taken back. A silent room may have paused, and
    /// inputs that followed the clock alone would then hold the controls for as long again.
    pub(crate) fn furthest_frame(&self) -> u32 {
        let Some(Match { start, sealed, .. }) = &self.joined else { return 0 };
        let lead = self.round_trip().unwrap_or_default() + SPARE_LEAD;
        let frames = lead.as_millis() * u128::from(start.rate_hz) / 1000;
        sealed + 1 + frames.min(INPUT_WINDOW.into()) as u32
    }

    /// The smoothed round trip.
    pub fn round_trip(&self) -> Option<Duration> {
        self.clock.round_trip
    }

    /// Leaves for good, so that the room does not pause. Send the output, and then close the connection.
    pub fn leave(&mut self) {
        self.say(&ToRoom::Leave);
        self.is_closed = true;
    }

    /// The bytes to send now.
    pub fn take_output(&mut self, now: Duration) -> Vec<u8> {
        let Some(link) = &mut self.link else { return Vec::new() };
        if let (Some(joined), true, false) = (&mut self.joined, link.is_welcomed, self.is_closed) {
            // Hashes go first: at the end of a match, the last acknowledgement says that there are no more.
            joined.reports.write(&mut link.unsent);
            let (is_ping_due, is_over) = (now >= link.ping_at, self.status == Some(Status::Over(self.taken)));
            if self.taken > link.acked && (is_ping_due || is_over || self.taken >= link.acked + FRAMES_PER_ACK) {
                link.acked = self.taken;
                ToRoom::Ack { frame: self.taken }.write(&mut link.unsent);
            }
            if is_ping_due {
                link.ping_at = now + PING_INTERVAL;
                ToRoom::Ping { stamp: now.as_millis() as u64 }.write(&mut link.unsent);
            }
        }
        std::mem::take(&mut link.unsent)
    }

    fn say(&mut self, message: &ToRoom) {
        if let Some(link) = self.link.as_mut().filter(|link| link.is_welcomed) {
            message.write(&mut link.unsent);
        }
    }

    fn close(&mut self, bye: Bye) {
        self.link = None;
        if bye.code != ByeCode::Retry && !std::mem::replace(&mut self.is_closed, true) {
            self.events.push_back(Event::Closed(bye));
        }
    }

    fn play_queued_input(&mut self) {
        let Some(Match { start, sealed, .. }) = &self.joined else { return };
        let frame = sealed + 1 + u32::from(start.input_delay);
        if let Some(&input) = self.queued_inputs.front()
            && self.input_for(frame, input)
        {
            self.queued_inputs.pop_front();
        }
    }
}
