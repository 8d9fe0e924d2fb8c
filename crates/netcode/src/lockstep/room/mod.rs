//! The server's side of a match.
//!
//! A host gives a [`Room`] its connections and their bytes, and calls [`Room::tick`] at each [`Room::deadline`]. After
//! any call it carries out the [events](Room::next_event).

mod admission;
mod allowance;
mod arbiter;
mod ending;
mod inputs;
mod inquiry;
mod keyframes;
mod messages;
mod pace;
mod peer;
mod policy;
mod recorder;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::time::Duration;

pub use policy::{OnDrop, Policy};

use super::wire::ToClient;
use super::{Bye, ByeCode, Desync, Frame, FrameLog, Keyframe, Seat, Slots, Start, Status};
use allowance::Allowance;
use arbiter::Evidence;
use inputs::Inputs;
use keyframes::Wanted;
use pace::Pace;
use peer::Peer;
use recorder::Recorder;

/// The host's name for a connection. It must not be used again while the room lasts.
pub type PeerId = u64;

/// What a room has for its host.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Write these bytes to that connection.
    Send(PeerId, Vec<u8>),
    /// Close it, after what has been written. The room has already forgotten it.
    Close(PeerId),
    /// A client has taken a seat.
    Joined(Seat),
    /// A client has gone, and why. A connection that replaces another makes neither of these events.
    Left(Seat, String),
    /// A client's state has differed. The replay now holds this too.
    Desync(Desync),
    /// The last event: the match is over for this reason, and the replay is complete.
    Ended(String),
}

/// A setting or a state that a room does not take. It displays as the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refused(&'static str);

impl fmt::Display for Refused {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0)
    }
}

impl std::error::Error for Refused {}

#[derive(Debug, Default)]
struct Player {
    inputs: Inputs,
    peer: Option<PeerId>,
    /// The session and the attempt of its last hello.
    admitted: Option<(u64, u32)>,
    hellos: Allowance,
    has_quit: bool,
    paused_for: Duration,
    desyncs: u32,
}

impl Player {
    fn is_awaited(&self, pause: Duration) -> bool {
        self.admitted.is_some() && !self.has_quit && self.paused_for < pause
    }
}

/// One match.
#[derive(Debug)]
pub struct Room {
    start: Start,
    policy: Policy,
    players: Vec<Player>,
    peers: BTreeMap<PeerId, Peer>,
    spectator_hellos: Allowance,
    pace: Pace,
    log: FrameLog,
    /// The latest state that the room trusts.
    keyframe: Keyframe,
    wanted_keyframe: Wanted,
    evidence: Evidence,
    recorder: Recorder,
    events: VecDeque<Event>,
    ending: Option<String>,
    is_hurried: bool,
    is_closed: bool,
}

impl Room {
    /// Opens a room, which waits for its players. Fails if a setting is out of range.
    pub fn new(start: Start, policy: Policy, now: Duration) -> Result<Self, Refused> {
        start.check().map_err(Refused)?;
        if !policy.is_within_a_day() {
            return Err(Refused("a time is over a day"));
        }
        Ok(Self {
            players: (0..start.players).map(|_| Player::default()).collect(),
            peers: BTreeMap::new(),
            spectator_hellos: Allowance::default(),
            pace: Pace::new(start.players, now),
            log: FrameLog::new(start.players),
            keyframe: Keyframe::initial(start.players),
            wanted_keyframe: Wanted::default(),
            evidence: Evidence::new(start.rate_hz),
            recorder: Recorder::new(&start),
            events: VecDeque::new(),
            ending: None,
            is_hurried: false,
            is_closed: false,
            start,
            policy,
        })
    }

    /// The match's start data.
    pub fn start(&self) -> &Start {
        &self.start
    }

    /// As of the last tick.
    pub fn status(&self) -> Status {
        self.pace.status
    }

    /// The last frame that has been sealed.
    pub fn frame(&self) -> &Frame {
        self.log.last()
    }

    /// The slots whose players are not connected.
    pub fn absent(&self) -> Slots {
        self.players.iter().zip(1..).filter_map(|(player, slot)| player.peer.is_none().then_some(slot)).collect()
    }

    /// Tells the room that a connection has closed.
    pub fn lose(&mut self, id: PeerId) {
        self.forget(id, "the connection has closed");
    }

    /// Closes a slot's connection, and does not pause for it. To keep the player out, stop accepting its ticket.
    pub fn kick(&mut self, slot: u8, reason: &str) {
        let Some(player) = self.players.get_mut(usize::from(slot).wrapping_sub(1)) else { return };
        player.has_quit = true;
        if let Some(id) = player.peer {
            self.dismiss(id, Bye::new(ByeCode::Kicked, reason));
        }
    }

    /// Seals the frame that [`Room::tick`] has found due. `stand_in` gives the input of each absent slot.
    pub fn seal(&mut self, mut stand_in: impl FnMut(u8) -> i64) -> &Frame {
        let (number, absent) = (self.sealed() + 1, self.absent());
        let inputs = self.players.iter_mut().zip(1..).map(|(player, slot)| {
            if player.peer.is_some() {
                return player.inputs.take(number, self.start.fill);
            }
            player.inputs.skip(number);
            stand_in(slot)
        });
        self.log.push(self.log.last().followed_by(inputs.collect(), Slots::all(self.start.players).without(absent)));
        self.peers.values_mut().for_each(|peer| peer.send_frames(&self.log));
        self.flush();
        self.log.last()
    }

    /// The next thing for the host to do or to know.
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// The bytes of the replay file that have not been taken yet. Each call adds some 25, so about once a second suits.
    /// Of the keyframes since the call before, it gives only the latest 8 MiB.
    pub fn take_replay(&mut self) -> Vec<u8> {
        self.recorder.take(&self.log)
    }

    fn sealed(&self) -> u32 {
        self.log.last().number
    }

    fn player(&mut self, slot: u8) -> &mut Player {
        &mut self.players[usize::from(slot) - 1]
    }

    fn dismiss(&mut self, id: PeerId, bye: Bye) {
        if let Some(mut peer) = self.forget(id, &bye.text) {
            peer.say(&ToClient::Bye(bye));
            self.events.extend([Event::Send(id, peer.unsent), Event::Close(id)]);
        }
    }

    fn forget(&mut self, id: PeerId, why: &str) -> Option<Peer> {
        let peer = self.peers.remove(&id)?;
        let held_its_seat = match peer.seat {
            Seat::Player(slot) => self.player(slot).peer.take_if(|seated| *seated == id).is_some(),
            Seat::Spectator => true,
        };
        if held_its_seat {
            self.events.push_back(Event::Left(peer.seat, why.into()));
        }
        Some(peer)
    }

    fn flush(&mut self) {
        for (&id, peer) in self.peers.iter_mut().filter(|(_, peer)| !peer.unsent.is_empty()) {
            self.events.push_back(Event::Send(id, std::mem::take(&mut peer.unsent)));
        }
    }
}
