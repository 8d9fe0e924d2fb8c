//! What a client does with the room's messages.

use std::time::Duration;

use super::{Client, Event, Match, Reports};
use crate::bytes::{Malformed, Reader};
use crate::lockstep::wire::{LARGE_MESSAGE, ToClient, ToRoom, split_message};
use crate::lockstep::{Fill, Frame, FrameLog, Keyframe, Seat, Start, Status};

/// A room sends 1,024 frames ahead. After many reconnections more may wait, but not this many.
const MAX_WAITING_EVENTS: usize = 1 << 16;

impl Client {
    pub(super) fn handle_all(&mut self, stream: &mut &[u8], now: Duration) -> Result<(), Malformed> {
        while let Some(link) = &self.link {
            let Some(message) = split_message(stream, LARGE_MESSAGE)? else { break };
            match ToClient::read(message, self.joined.as_ref().map_or(0, |joined| joined.start.players))? {
                Some(ToClient::Bye(bye)) => self.close(bye),
                Some(ToClient::Welcome { seat, sealed, start }) if !link.is_welcomed => {
                    self.welcome(seat, sealed, start)?;
                }
                Some(message) if link.is_welcomed => self.handle(message, now)?,
                Some(_) => return Err(Malformed("the first message is not a welcome")),
                None => {}
            }
        }
        Ok(())
    }

    fn welcome(&mut self, seat: Seat, sealed: u32, start: Start) -> Result<(), Malformed> {
        if seat.number() > start.players || sealed > FrameLog::MAX_FRAMES {
            return Err(Malformed("the welcome does not fit its match"));
        }
        let joined = self.joined.get_or_insert_with(|| {
            self.events.push_back(Event::Started(start.clone(), seat));
            let (received, reports) = (Frame::initial(start.players), Reports::new(start.rate_hz));
            Match { start: start.clone(), seat, received, sealed, reports }
        });
        if (&joined.start, joined.seat) != (&start, seat) {
            return Err(Malformed("the ticket now leads to another match"));
        }
        joined.sealed = sealed;
        joined.reports.resend();
        if let Some(link) = &mut self.link {
            (link.is_welcomed, link.acked) = (true, self.hello.received);
            self.inputs.iter().for_each(|(&frame, &input)| ToRoom::Input { frame, input }.write(&mut link.unsent));
        }
        // The room has let go of the buttons that were held.
        if start.fill == Fill::Repeat && self.last_input.1 != 0 && self.queued_inputs.is_empty() {
            self.input_for(sealed + 1 + u32::from(start.input_delay), self.last_input.1);
        }
        Ok(())
    }

    fn handle(&mut self, message: ToClient, now: Duration) -> Result<(), Malformed> {
        let (Some(joined), Some(link)) = (&mut self.joined, &mut self.link) else { return Ok(()) };
        let mut push = |event| {
            self.events.push_back(event);
            if self.events.len() > MAX_WAITING_EVENTS { Err(Malformed("the room is too far ahead")) } else { Ok(()) }
        };
        match message {
            ToClient::Frames(frames) => {
                let mut frames = Reader(frames);
                while !frames.is_empty() {
                    joined.received = joined.received.read_next(&mut frames)?;
                    push(Event::Frame(joined.received.clone()))?;
                }
                joined.sealed = joined.sealed.max(joined.received.number);
                self.inputs = self.inputs.split_off(&(joined.received.number + 1));
                self.play_queued_input();
            }
            ToClient::Keyframe { frame, state } if frame.number <= FrameLog::MAX_FRAMES => {
                joined.received = frame.clone();
                self.events.retain(|event| !matches!(event, Event::Frame(_) | Event::Restore(_)));
                self.events.push_back(Event::Restore(Keyframe { frame, state: state.into() }));
            }
            ToClient::Status(status) => {
                self.clock.reset();
                link.ping_at = now;
                if self.status.replace(status) != Some(status) {
                    push(Event::Status(status))?;
                }
            }
            ToClient::Pong { stamp, sealed, next_in_ms } if sealed <= FrameLog::MAX_FRAMES => {
                let taken = now.checked_sub(Duration::from_millis(stamp));
                self.clock.time_round_trip(taken.ok_or(Malformed("a pong answers no ping"))?);
                joined.sealed = joined.sealed.max(sealed);
                if self.status == Some(Status::Running) {
                    self.clock.observe(sealed + 1, stamp as i64 + i64::from(next_in_ms), joined.start.rate_hz);
                }
            }
            ToClient::Request { frame } => {
                ToRoom::State { frame, state: joined.reports.state(frame) }.write(&mut link.unsent);
                if link.unsent.len() > 8 * LARGE_MESSAGE {
                    return Err(Malformed("the room asks for too many states"));
                }
            }
            _ => return Err(Malformed("a message does not fit the match")),
        }
        Ok(())
    }
}
