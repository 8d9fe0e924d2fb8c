//! Decides each frame's true hash, by the room's own simulation or by the players' vote, and finds who differs.

use std::collections::BTreeMap;
use std::time::Duration;

use super::inquiry::{Inquiry, Witness};
use super::{PeerId, Refused, Room};
use crate::lockstep::snapshots::Snapshots;
use crate::lockstep::{Arbiter, Seat, Slots};
use crate::state;

#[derive(Clone, Copy, Debug)]
struct Verdict {
    hash: u64,
    /// None if it is the simulation's.
    voters: Slots,
}

#[derive(Debug)]
pub(super) struct Evidence {
    /// Frame 1's is first. A frame that nobody voted on has none, and one that is not judged yet is past the end.
    verdicts: Vec<Option<Verdict>>,
    /// The hashes of frames that are not judged yet.
    ballots: BTreeMap<u32, Vec<Witness>>,
    /// The players have differed with no majority, so there is no true state any more.
    is_split: bool,
    pub snapshots: Snapshots,
    pub inquiries: Vec<Inquiry>,
    pub spectator_reports: u32,
}

impl Evidence {
    pub fn new(rate_hz: u8) -> Self {
        Self {
            verdicts: Vec::new(),
            ballots: BTreeMap::new(),
            is_split: false,
            snapshots: Snapshots::new(rate_hz),
            inquiries: Vec::new(),
            spectator_reports: 0,
        }
    }

    /// Its later hashes only repeat the desync, even if its connection has closed before they are counted.
    pub fn discard_ballots_of(&mut self, id: PeerId) {
        self.ballots.values_mut().for_each(|ballots| ballots.retain(|ballot| ballot.peer != id));
    }

    /// Those whose hashes wait for a vote, or whose desyncs for their states.
    pub fn unjudged_seats(&self) -> impl Iterator<Item = Seat> {
        let voters = self.ballots.values().flatten().map(|ballot| ballot.seat);
        voters.chain(self.inquiries.iter().flat_map(Inquiry::seats))
    }
}

impl Room {
    /// Gives a simulated room the encoded state after the frame that it has just sealed.
    pub fn record_state(&mut self, state: Vec<u8>) -> Result<(), Refused> {
        if state.len() > state::MAX_BYTES {
            return Err(Refused("the state is over 1 MiB"));
        }
        let frame = self.sealed();
        if !self.policy.simulated || self.evidence.verdicts.len() + 1 != frame as usize {
            return Err(Refused("a simulated room takes one state for each frame, and a relay none"));
        }
        let hash = state::hash(&state);
        self.evidence.verdicts.push(Some(Verdict { hash, voters: Slots::default() }));
        self.recorder.hash(&self.log, frame, hash);
        if self.is_keyframe_due(frame) {
            self.keep_keyframe(frame, &state);
        }
        self.evidence.snapshots.push(frame, state);
        Ok(())
    }

    pub(super) fn hear_hash(&mut self, id: PeerId, frame: u32, hash: u64, now: Duration) {
        let Some(peer) = self.peers.get_mut(&id).filter(|peer| frame > peer.hashed) else { return };
        peer.hashed = frame;
        if peer.is_diverged || self.evidence.is_split {
            return;
        }
        let witness = Witness { peer: id, seat: peer.seat, hash };
        match self.evidence.verdicts.get(frame as usize - 1) {
            Some(Some(verdict)) => self.compare(witness, frame, *verdict, now),
            Some(None) => {}
            // The host's simulation has failed on this frame.
            None if self.policy.simulated => {}
            None => {
                let ballots = self.evidence.ballots.entry(frame).or_default();
                // A player who reconnects repeats its hashes, and has still only one vote.
                ballots.retain(|ballot| ballot.seat == Seat::Spectator || ballot.seat != witness.seat);
                if ballots.len() < self.players.len() + self.policy.max_spectators || witness.seat != Seat::Spectator {
                    ballots.push(witness);
                }
            }
        }
    }

    pub(super) fn hear_state(&mut self, frame: u32, state: &[u8], from: PeerId) {
        let hash = state::hash(state);
        let is_whole = state.len() <= state::MAX_BYTES;
        if is_whole {
            self.hear_keyframe(frame, hash, state, from);
        }
        for inquiry in &mut self.evidence.inquiries {
            inquiry.hear(from, frame, is_whole.then_some((hash, state)));
        }
    }

    /// Counts the votes that are complete or overdue, and reports the inquiries that are.
    pub(super) fn judge(&mut self, now: Duration) {
        while let Some(&frame) = self.evidence.ballots.keys().next() {
            let is_overdue = self.is_closed || frame + self.start.frames_in(self.policy.timeout) < self.sealed();
            let is_voter = |peer: &&super::Peer| peer.seat != Seat::Spectator && !peer.is_diverged;
            let is_complete = self.peers.values().filter(is_voter).all(|peer| peer.hashed >= frame);
            if !is_complete && !is_overdue {
                break;
            }
            let ballots = self.evidence.ballots.remove(&frame).unwrap_or_default();
            self.count(frame, ballots, now);
        }
        self.conclude_inquiries(now);
    }

    fn count(&mut self, frame: u32, ballots: Vec<Witness>, now: Duration) {
        let votes: Vec<_> = ballots.iter().copied().filter(|ballot| ballot.seat != Seat::Spectator).collect();
        let voters_of = |hash| votes.iter().filter(|vote| vote.hash == hash).map(|vote| vote.seat.number()).collect();
        let tallies = votes.iter().map(|vote| Verdict { hash: vote.hash, voters: voters_of(vote.hash) });
        let Some(verdict) = tallies.max_by_key(|verdict| verdict.voters.len()) else {
            return self.evidence.verdicts.resize(frame as usize, None);
        };
        if verdict.voters.len() * 2 <= votes.len() {
            return self.split(frame, &votes, now);
        }
        self.evidence.verdicts.resize(frame as usize - 1, None);
        self.evidence.verdicts.push(Some(verdict));
        if self.is_trusted(verdict) {
            self.recorder.hash(&self.log, frame, verdict.hash);
            self.ask_for_keyframe(frame, verdict.hash, verdict.voters);
        }
        ballots.into_iter().for_each(|ballot| self.compare(ballot, frame, verdict, now));
    }

    /// One player's word is not enough to blame another, or to hand a state to another.
    fn is_trusted(&self, verdict: Verdict) -> bool {
        verdict.voters.len() != 1 || self.players.len() == 1
    }

    fn compare(&mut self, witness: Witness, frame: u32, verdict: Verdict, now: Duration) {
        if witness.hash == verdict.hash {
            return;
        }
        let voters: Vec<_> = verdict.voters.iter().map(|slot| self.voter(slot, verdict.hash)).collect();
        if self.is_trusted(verdict) {
            let arbiter = if self.policy.simulated { Arbiter::Simulation } else { Arbiter::Majority };
            let agreeing = voters.into_iter().find(|voter| self.peers.contains_key(&voter.peer));
            self.accuse(witness, agreeing, frame, arbiter, now);
        } else if witness.seat != Seat::Spectator {
            self.split(frame, &[voters[0], witness], now);
        }
    }

    fn voter(&self, slot: u8, hash: u64) -> Witness {
        let peer = self.players[usize::from(slot) - 1].peer.unwrap_or(PeerId::MAX);
        Witness { peer, seat: Seat::Player(slot), hash }
    }

    fn split(&mut self, frame: u32, votes: &[Witness], now: Duration) {
        self.evidence.is_split = true;
        self.evidence.ballots.clear();
        self.inquire_into_split(frame, votes, now);
    }
}
