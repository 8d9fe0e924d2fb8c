//! One connection to a room: how far it has got, and whether it keeps up and keeps to its limits.

use std::time::Duration;

use super::allowance::Allowance;
use crate::lockstep::wire::{LARGE_MESSAGE, SMALL_MESSAGE, ToClient};
use crate::lockstep::{Bye, ByeCode, FrameLog, Keyframe, Seat};

/// How far past its last acknowledgement a client is sent frames.
const WINDOW_FRAMES: u32 = 1024;
const WINDOW_BYTES: u32 = 32 << 10;
const MESSAGES_PER_SECOND: u32 = 200;
/// After a stall, ten seconds' worth can come at once.
const MESSAGE_BURST: u32 = 10 * MESSAGES_PER_SECOND;

#[derive(Debug)]
pub(super) struct Peer {
    pub seat: Seat,
    pub unread: Vec<u8>,
    pub unsent: Vec<u8>,
    pub heard_at: Duration,
    /// The last frames that it has been sent, has run, and has reported a hash of.
    pub sent: u32,
    pub acked: u32,
    pub hashed: u32,
    /// The keyframe that it has been sent and has not yet taken. Its acknowledgements until then are of other frames.
    pub restoring: Option<u32>,
    /// Its state has diverged, so its hashes mean nothing until it has taken a keyframe.
    pub is_diverged: bool,
    pub desyncs: u32,
    /// The frames whose states it has been asked for.
    pub requested: Vec<u32>,
    /// The closest that it has been to the room. A newcomer starts far behind, which is not its fault.
    least_lag: u32,
    messages: Allowance,
}

impl Peer {
    pub fn new(seat: Seat, received: u32, now: Duration) -> Self {
        Self {
            seat,
            unread: Vec::new(),
            unsent: Vec::new(),
            heard_at: now,
            sent: received,
            acked: received,
            hashed: 0,
            restoring: None,
            is_diverged: false,
            desyncs: 0,
            requested: Vec::new(),
            least_lag: u32::MAX,
            messages: Allowance::default(),
        }
    }

    pub fn say(&mut self, message: &ToClient) {
        message.write(&mut self.unsent);
    }

    pub fn send_frames(&mut self, log: &FrameLog) {
        let through = log.reach(self.acked, WINDOW_BYTES).min(self.acked + WINDOW_FRAMES);
        if through > self.sent {
            self.say(&ToClient::Frames(log.encoded(self.sent, through)));
            self.sent = through;
        }
    }

    pub fn restore(&mut self, keyframe: &Keyframe) {
        let number = keyframe.frame.number;
        self.say(&ToClient::Keyframe { frame: keyframe.frame.clone(), state: &keyframe.state });
        (self.sent, self.acked, self.restoring, self.least_lag) = (number, number, Some(number), u32::MAX);
    }

    pub fn request(&mut self, frame: u32) {
        if !self.requested.contains(&frame) {
            self.requested.push(frame);
            self.say(&ToClient::Request { frame });
        }
    }

    pub fn message_limit(&self) -> usize {
        if self.requested.is_empty() { SMALL_MESSAGE } else { LARGE_MESSAGE }
    }

    /// Counts a message against the rate limit.
    pub fn charge(&mut self, now: Duration) -> Result<(), Bye> {
        if !self.messages.spend(MESSAGES_PER_SECOND, MESSAGE_BURST, now) {
            return Err(Bye::new(ByeCode::Invalid, "over 200 messages a second"));
        }
        Ok(())
    }

    /// How many frames it has fallen back from its best.
    pub fn ground_lost(&mut self, sealed: u32) -> u32 {
        let lag = sealed - self.acked;
        self.least_lag = self.least_lag.min(lag);
        lag - self.least_lag
    }
}
