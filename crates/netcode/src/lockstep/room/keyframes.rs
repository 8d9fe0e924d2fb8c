//! The states that latecomers start from: when one is due, and how a relay gets it from its players.

use super::{PeerId, Room};
use crate::lockstep::{Keyframe, Slots};

/// The state that a relay has last asked for.
#[derive(Debug, Default)]
pub(super) struct Wanted {
    frame: u32,
    hash: u64,
    /// Those who have yet to send it.
    awaited: Vec<PeerId>,
    first_answer: Option<Vec<u8>>,
}

impl Room {
    pub(super) fn is_keyframe_due(&self, frame: u32) -> bool {
        let last = self.wanted_keyframe.frame.max(self.keyframe.frame.number);
        frame >= last + self.start.frames_in(self.policy.keyframe_interval).max(1)
    }

    /// Two players must send the same bytes. The hash is easy to forge, and a false keyframe would get whoever starts
    /// from it dropped for desyncs.
    pub(super) fn ask_for_keyframe(&mut self, frame: u32, hash: u64, voters: Slots) {
        if !self.is_keyframe_due(frame) {
            return;
        }
        // One who has left a request unanswered is passed over.
        let voters = voters.iter().filter_map(|slot| self.players[usize::from(slot) - 1].peer);
        let mut willing: Vec<_> = voters.filter(|id| self.peers[id].requested.is_empty()).collect();
        let needed = self.players.len().min(2);
        if willing.len() < needed {
            return;
        }
        let turn = hash as usize % willing.len();
        willing.rotate_left(turn);
        willing.truncate(needed);
        for (_, peer) in self.peers.iter_mut().filter(|(id, _)| willing.contains(id)) {
            peer.request(frame);
        }
        self.wanted_keyframe = Wanted { frame, hash, awaited: willing, first_answer: None };
    }

    pub(super) fn hear_keyframe(&mut self, frame: u32, hash: u64, state: &[u8], from: PeerId) {
        let wanted = &mut self.wanted_keyframe;
        if (wanted.frame, wanted.hash) != (frame, hash) || !wanted.awaited.contains(&from) {
            return;
        }
        wanted.awaited.retain(|&id| id != from);
        if !wanted.awaited.is_empty() {
            wanted.first_answer = Some(state.into());
        } else if wanted.first_answer.take().is_none_or(|first| first == state) {
            self.keep_keyframe(frame, state);
        }
    }

    /// So that a rerun which differs has a later state to name the fields by, however short the match.
    pub(super) fn keep_last_state(&mut self) {
        if let Some(state) = self.evidence.snapshots.get(self.sealed()).map(Vec::from) {
            self.keep_keyframe(self.sealed(), &state);
        }
    }

    pub(super) fn keep_keyframe(&mut self, number: u32, state: &[u8]) {
        if let Some(frame) = self.log.frames_after(&self.keyframe.frame).find(|frame| frame.number == number) {
            self.keyframe = Keyframe { frame, state: state.into() };
            self.recorder.keyframe(&self.log, &self.keyframe);
        }
    }
}
