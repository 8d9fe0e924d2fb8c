//! What follows a differing hash: the two states are fetched, the desync is reported, and the client is put right.

use std::time::Duration;

use super::{Event, PeerId, Room};
use crate::lockstep::{Arbiter, Bye, ByeCode, Desync, Seat};

/// A client that differs this often has other rules, and another keyframe will not help.
const MAX_DESYNCS: u32 = 3;
/// Anyone may be a spectator, so they cannot fill the log or the replay.
const MAX_SPECTATOR_REPORTS: u32 = 8;

/// A client, and the hash that it has for some frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Witness {
    pub peer: PeerId,
    pub seat: Seat,
    pub hash: u64,
}

#[derive(Debug)]
pub(super) struct Inquiry {
    report: Desync,
    accused: PeerId,
    /// Those who have yet to send the found state and the expected one.
    awaited: [Option<Witness>; 2],
    deadline: Duration,
}

impl Inquiry {
    pub fn seats(&self) -> impl Iterator<Item = Seat> {
        self.report.seats.iter().copied()
    }

    /// A state counts only if it has the hash that its sender reported.
    pub fn hear(&mut self, from: PeerId, frame: u32, answer: Option<(u64, &[u8])>) {
        for (awaited, state) in self.awaited.iter_mut().zip([&mut self.report.found, &mut self.report.expected]) {
            if let Some(witness) = awaited.take_if(|witness| witness.peer == from && frame == self.report.frame) {
                *state = answer.filter(|&(hash, _)| hash == witness.hash).map(|(_, state)| state.into());
            }
        }
    }
}

impl Room {
    pub(super) fn accuse(
        &mut self,
        accused: Witness,
        agreeing: Option<Witness>,
        frame: u32,
        arbiter: Arbiter,
        now: Duration,
    ) {
        let desyncs = match accused.seat {
            Seat::Player(slot) => {
                self.player(slot).desyncs += 1;
                self.player(slot).desyncs
            }
            Seat::Spectator => {
                self.evidence.spectator_reports = self.evidence.spectator_reports.saturating_add(1);
                self.peers.get(&accused.peer).map_or(0, |peer| peer.desyncs) + 1
            }
        };
        if let Some(peer) = self.peers.get_mut(&accused.peer) {
            (peer.is_diverged, peer.desyncs) = (true, desyncs);
        }
        self.evidence.discard_ballots_of(accused.peer);
        let is_spectator = accused.seat == Seat::Spectator;
        if desyncs > MAX_DESYNCS || is_spectator && self.evidence.spectator_reports > MAX_SPECTATOR_REPORTS {
            return self.put_right(accused.peer);
        }
        let expected = self.evidence.snapshots.get(frame).map(Vec::from);
        let report = Desync { frame, seats: vec![accused.seat], arbiter, found: None, expected };
        // No player uploads a state for a spectator's sake.
        self.open_inquiry(report, accused, agreeing.filter(|_| !is_spectator), now);
    }

    pub(super) fn inquire_into_split(&mut self, frame: u32, votes: &[Witness], now: Duration) {
        let mut votes = votes.to_vec();
        votes.sort_by_key(|vote| vote.seat.number());
        let first_to_differ = votes.iter().position(|vote| vote.hash != votes[0].hash).unwrap_or(1);
        votes[1..=first_to_differ].rotate_right(1);
        let seats = votes.iter().map(|vote| vote.seat).collect();
        let report = Desync { frame, seats, arbiter: Arbiter::Nobody, found: None, expected: None };
        self.open_inquiry(report, votes[0], Some(votes[1]), now);
    }

    fn open_inquiry(&mut self, report: Desync, accused: Witness, other: Option<Witness>, now: Duration) {
        let awaited = [Some(accused), other];
        for witness in awaited.iter().flatten() {
            if let Some(peer) = self.peers.get_mut(&witness.peer) {
                peer.request(report.frame);
            }
        }
        let deadline = now + self.policy.timeout;
        self.evidence.inquiries.push(Inquiry { report, accused: accused.peer, awaited, deadline });
    }

    pub(super) fn conclude_inquiries(&mut self, now: Duration) {
        let is_done = |inquiry: &mut Inquiry| {
            let can_answer = |witness: &Witness| self.peers.contains_key(&witness.peer);
            self.is_closed || now >= inquiry.deadline || !inquiry.awaited.iter().flatten().any(can_answer)
        };
        for inquiry in self.evidence.inquiries.extract_if(.., is_done).collect::<Vec<_>>() {
            let has_arbiter = inquiry.report.arbiter != Arbiter::Nobody;
            self.recorder.desync(&self.log, &inquiry.report);
            self.events.push_back(Event::Desync(inquiry.report));
            if has_arbiter && !self.is_closed {
                self.put_right(inquiry.accused);
            }
        }
    }

    fn put_right(&mut self, id: PeerId) {
        let Some(peer) = self.peers.get_mut(&id) else { return };
        if peer.desyncs < MAX_DESYNCS {
            peer.restore(&self.keyframe);
            return peer.send_frames(&self.log);
        }
        if let Seat::Player(slot) = peer.seat {
            self.player(slot).has_quit = true;
        }
        self.dismiss(id, Bye::new(ByeCode::Desync, "its simulation keeps differing from the match"));
    }
}
