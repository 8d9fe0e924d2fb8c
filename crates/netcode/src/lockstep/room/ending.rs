//! The end of a match: the wait for the last reports, and the byes.

use std::time::Duration;

use super::{Event, Room};
use crate::lockstep::wire::ToClient;
use crate::lockstep::{Bye, ByeCode, Seat};

/// Anyone may be a spectator, so none may hold up the result for long.
const SPECTATORS_GRACE: Duration = Duration::from_secs(1);

impl Room {
    /// Ends the match at the next tick. To run its last frames and report on them, players then have
    /// [`Policy::timeout`](super::Policy::timeout), and spectators at most a second.
    pub fn end(&mut self, reason: &str) {
        self.ending.get_or_insert_with(|| Bye::new(ByeCode::Ended, reason).text);
    }

    /// As [`Room::end`], without waiting for the clients: for a server that is stopping.
    pub fn end_now(&mut self, reason: &str) {
        self.end(reason);
        self.is_hurried = true;
    }

    pub(super) fn close_if_settled(&mut self, now: Duration) {
        if self.awaits_anyone(now) {
            return;
        }
        self.is_closed = true;
        self.judge(now);
        self.keep_last_state();
        let (sealed, reason) = (self.sealed(), self.ending.clone().unwrap_or_default());
        for (id, mut peer) in std::mem::take(&mut self.peers) {
            let behind = || Bye::new(ByeCode::Denied, "the match ended before it had caught up");
            peer.say(&ToClient::Bye(if peer.sent == sealed { Bye::new(ByeCode::Ended, &reason) } else { behind() }));
            self.events.extend([Event::Send(id, peer.unsent), Event::Close(id)]);
        }
        self.players.iter_mut().for_each(|player| player.peer = None);
        self.recorder.end(&self.log, &reason);
        self.events.push_back(Event::Ended(reason));
    }

    fn awaits_anyone(&self, now: Duration) -> bool {
        let waited = now.saturating_sub(self.pace.since);
        if self.is_hurried || waited >= self.policy.timeout {
            return false;
        }
        let counts = |seat| seat != Seat::Spectator || waited < SPECTATORS_GRACE;
        let behind = self.peers.values().filter(|peer| peer.acked < self.sealed()).map(|peer| peer.seat);
        behind.chain(self.evidence.unjudged_seats()).any(counts)
    }
}
