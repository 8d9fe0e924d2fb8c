//! Who gets a seat, and what a newcomer is sent.

use std::time::Duration;

use super::inputs::Inputs;
use super::peer::Peer;
use super::{Event, PeerId, Room};
use crate::lockstep::wire::ToClient;
use crate::lockstep::{Bye, ByeCode, Hello, Seat};

/// A hello of a few bytes can cost the room two megabytes, and the game a callback.
const PLAYER_HELLOS_PER_SECOND: u32 = 4;
const SPECTATOR_HELLOS_PER_SECOND: u32 = 32;
const HELLO_BURST: u32 = 20;

impl Room {
    /// Seats a connection whose ticket the host has accepted. A player replaces any older connection of its slot.
    /// On an error the room has not taken the connection, and the host sends the bye.
    pub fn admit(&mut self, id: PeerId, seat: Seat, hello: &Hello, now: Duration) -> Result<(), Bye> {
        self.check_admission(id, seat, hello)?;
        self.count_hello(seat, now)?;
        let mut peer = Peer::new(seat, hello.received, now);
        let mut replaced = None;
        if let Seat::Player(slot) = seat {
            let player = self.player(slot);
            // What another client sent ahead, such as one that was kicked, would overrule this one's inputs.
            if player.admitted.is_some_and(|(session, _)| session != hello.session) {
                player.inputs = Inputs::default();
            }
            (player.admitted, player.has_quit) = (Some((hello.session, hello.attempt)), false);
            (replaced, peer.desyncs) = (player.peer.replace(id), player.desyncs);
        }
        match replaced {
            Some(old) => {
                self.dismiss(old, Bye::new(ByeCode::Replaced, "the slot has been taken by a later connection"))
            }
            None => self.events.push_back(Event::Joined(seat)),
        }
        peer.say(&ToClient::Welcome { seat, sealed: self.sealed(), start: self.start.clone() });
        // For a short gap the frames are smaller than a state.
        if self.keyframe.frame.number > hello.received + 2 * u32::from(self.start.rate_hz) {
            peer.restore(&self.keyframe);
        }
        peer.say(&ToClient::Status(self.pace.status));
        peer.send_frames(&self.log);
        self.peers.insert(id, peer);
        self.flush();
        Ok(())
    }

    fn check_admission(&self, id: PeerId, seat: Seat, hello: &Hello) -> Result<(), Bye> {
        let refuse = |code, text| Err(Bye::new(code, text));
        if self.is_closed {
            return refuse(ByeCode::Denied, "the match is over");
        }
        if hello.received > self.sealed() || self.peers.contains_key(&id) {
            return refuse(ByeCode::Invalid, "the hello does not fit this match");
        }
        let Seat::Player(slot) = seat else {
            let spectators = self.peers.len() + self.absent().len() - self.players.len();
            let has_room = spectators < self.policy.max_spectators;
            return if has_room { Ok(()) } else { refuse(ByeCode::Denied, "there is no room for another spectator") };
        };
        match self.players.get(usize::from(slot).wrapping_sub(1)).map(|player| player.admitted) {
            None => refuse(ByeCode::Denied, "the match has no such slot"),
            Some(Some((session, attempt))) if session == hello.session && attempt >= hello.attempt => {
                refuse(ByeCode::Retry, "a later attempt has already come")
            }
            Some(_) => Ok(()),
        }
    }

    fn count_hello(&mut self, seat: Seat, now: Duration) -> Result<(), Bye> {
        let audience = u32::try_from(self.policy.max_spectators).unwrap_or(u32::MAX).saturating_add(HELLO_BURST);
        let fits = match seat {
            Seat::Player(slot) => self.player(slot).hellos.spend(PLAYER_HELLOS_PER_SECOND, HELLO_BURST, now),
            Seat::Spectator => self.spectator_hellos.spend(SPECTATOR_HELLOS_PER_SECOND, audience, now),
        };
        if fits { Ok(()) } else { Err(Bye::new(ByeCode::Retry, "this ticket is connecting too often")) }
    }
}
