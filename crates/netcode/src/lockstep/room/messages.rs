//! What a room does with a client's bytes.

use std::time::Duration;

use super::{Event, PeerId, Room};
use crate::bytes::Malformed;
use crate::lockstep::wire::{ToClient, ToRoom, split_message};
use crate::lockstep::{Bye, ByeCode, INPUT_WINDOW, Seat};

impl Room {
    /// Takes what a connection has sent after its hello. Bad bytes close that connection, and do nothing else.
    pub fn receive(&mut self, id: PeerId, bytes: &[u8], now: Duration) {
        let Some(peer) = self.peers.get_mut(&id) else { return };
        peer.heard_at = now;
        let mut unread = std::mem::take(&mut peer.unread);
        unread.extend(bytes);
        let mut rest = unread.as_slice();
        if let Err(bye) = self.handle_all(id, &mut rest, now) {
            return self.dismiss(id, bye);
        }
        let used = unread.len() - rest.len();
        let Some(peer) = self.peers.get_mut(&id) else { return };
        unread.drain(..used);
        if unread.is_empty() {
            unread.shrink_to(64);
        }
        peer.unread = unread;
        // Only this connection is flushed, so that a message costs the same however many are watching.
        if !peer.unsent.is_empty() {
            self.events.push_back(Event::Send(id, std::mem::take(&mut peer.unsent)));
        }
    }

    fn handle_all(&mut self, id: PeerId, stream: &mut &[u8], now: Duration) -> Result<(), Bye> {
        while let Some(peer) = self.peers.get(&id) {
            let Some(message) = split_message(stream, peer.message_limit())? else { break };
            self.handle(id, ToRoom::read(message)?, now)?;
        }
        Ok(())
    }

    fn handle(&mut self, id: PeerId, message: ToRoom, now: Duration) -> Result<(), Bye> {
        let (sealed, next_in) = (self.sealed(), self.deadline().saturating_sub(now));
        let Some(peer) = self.peers.get_mut(&id) else { return Ok(()) };
        // Progress is bounded by the frames that there are, and a client that is catching up makes it quickly.
        let is_progress = match &message {
            ToRoom::Ack { frame } => peer.restoring.is_none() && *frame > peer.acked,
            ToRoom::Hashes { first_frame, hashes } => *first_frame > peer.hashed && !hashes.is_empty(),
            _ => false,
        };
        if !is_progress {
            peer.charge(now)?;
        }
        match message {
            ToRoom::Input { frame, input } => {
                let Seat::Player(slot) = peer.seat else { return Err(Malformed("a spectator has no input").into()) };
                if frame > sealed + INPUT_WINDOW {
                    return Err(Malformed("an input is over 256 frames ahead").into());
                }
                self.player(slot).inputs.offer(frame, input, sealed);
            }
            ToRoom::Ack { frame } if is_progress => {
                if frame > peer.sent {
                    return Err(Malformed("it acknowledges a frame that was not sent").into());
                }
                peer.acked = frame;
                peer.send_frames(&self.log);
            }
            ToRoom::Hashes { first_frame, hashes } => {
                if u64::from(first_frame) + hashes.len() as u64 > u64::from(sealed) + 1 {
                    return Err(Malformed("it has a hash of a frame that is not sealed").into());
                }
                (first_frame..).zip(hashes).for_each(|(frame, hash)| self.hear_hash(id, frame, hash, now));
            }
            ToRoom::State { frame, state } => {
                let asked = peer.requested.iter().position(|&requested| requested == frame);
                peer.requested.swap_remove(asked.ok_or(Malformed("it has sent a state unasked"))?);
                self.hear_state(frame, state, id);
            }
            ToRoom::Restored { frame } if peer.restoring == Some(frame) => {
                (peer.restoring, peer.is_diverged, peer.hashed) = (None, false, frame);
            }
            ToRoom::Ping { stamp } => {
                peer.say(&ToClient::Pong { stamp, sealed, next_in_ms: next_in.as_millis() as u32 })
            }
            ToRoom::Leave => {
                if let Seat::Player(slot) = peer.seat {
                    self.player(slot).has_quit = true;
                }
                return Err(Bye::new(ByeCode::Kicked, "it has left"));
            }
            ToRoom::Ack { .. } | ToRoom::Restored { .. } => {}
        }
        Ok(())
    }
}
