//! Input rollback: a match that shows frames before the room has sealed them.
//!
//! It keeps two states, the confirmed one and the predicted one, and no snapshots between. Each frame is thus stepped
//! twice, but a rollback of any depth takes one copy, and what is hashed has never met a guess.

use std::collections::VecDeque;
use std::time::Duration;

use super::Game;
use crate::lockstep::client::Event;
use crate::lockstep::{Bye, ByeCode, Client, Fill, Frame, INPUT_WINDOW, Keyframe, Seat, Start, Status};

/// While it catches up, one update runs no more of the room's frames.
const FRAMES_PER_UPDATE: usize = 64;

/// Counts since the start of a [`Match`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatchStats {
    /// The times that the predicted state was thrown away for a wrong guess.
    pub rollbacks: u64,
    /// The most frames that were then predicted again.
    pub max_rollback: u64,
    /// All the frames that were.
    pub total_resim: u64,
}

/// A [`Client`] and its game, which runs ahead of the room on guesses at the others' inputs.
#[derive(Debug)]
pub struct Match<G> {
    client: Client,
    max_prediction: u32,
    running: Option<Running<G>>,
    has_failed: bool,
}

#[derive(Debug)]
struct Running<G> {
    start: Start,
    seat: Seat,
    confirmed: G,
    confirmed_frame: Frame,
    /// It means nothing while there are no guesses.
    predicted: G,
    /// The frames after the confirmed one, as they were run.
    guesses: VecDeque<Frame>,
    is_wrong: bool,
    /// The held input, or the orders that have no frame yet.
    wanted: VecDeque<i64>,
    /// This player's inputs and their frames, from the last that is confirmed on.
    played: VecDeque<(u32, i64)>,
    stats: MatchStats,
}

impl<G: Game> Match<G> {
    /// It shows at most `max_prediction` frames past the last confirmed one, and then waits. The client must be new.
    pub fn new(client: Client, max_prediction: u8) -> Self {
        Self { client, max_prediction: max_prediction.into(), running: None, has_failed: false }
    }

    /// For the connection: its events and inputs are the match's business.
    pub fn client(&mut self) -> &mut Client {
        &mut self.client
    }

    /// With [`Fill::Repeat`] the input is held until the next, and with [`Fill::Empty`] it runs once. The next update
    /// sends it. Gives false for a spectator, before the room has answered, and if 256 orders wait.
    pub fn input(&mut self, input: i64) -> bool {
        let Some(Running { start, seat: Seat::Player(_), wanted, .. }) = &mut self.running else { return false };
        match start.fill {
            Fill::Repeat => wanted.clear(),
            Fill::Empty if input == 0 => return true,
            Fill::Empty if wanted.len() == INPUT_WINDOW as usize => return false,
            Fill::Empty => {}
        }
        wanted.push_back(input);
        true
    }

    /// Runs the room's frames, repairs wrong guesses, and predicts up to the present. Call it for each picture, and
    /// then send the client's output.
    ///
    /// `heard` is given each event once it has been carried out, with the confirmed state. If the game refuses the
    /// match or a keyframe, the client leaves, and the last event is [`Event::Closed`] with [`ByeCode::Invalid`].
    pub fn update(&mut self, now: Duration, mut heard: impl FnMut(Event, Option<&G>)) {
        let mut frames = 0;
        while !self.has_failed
            && let Some(mut event) = self.client.next_event()
        {
            frames += usize::from(matches!(event, Event::Frame(_)));
            if let Err(problem) = self.carry_out(&event) {
                self.client.leave();
                self.has_failed = true;
                event = Event::Closed(Bye::new(ByeCode::Invalid, problem));
            }
            heard(event, self.confirmed_state());
            if frames == FRAMES_PER_UPDATE {
                return;
            }
        }
        if let Some(running) = self.running.as_mut().filter(|_| !self.has_failed) {
            running.look_ahead(&mut self.client, now, self.max_prediction);
        }
    }

    fn carry_out(&mut self, event: &Event) -> Result<(), String> {
        match (event, &mut self.running) {
            (Event::Started(start, seat), _) => self.running = Some(Running::new(start, *seat)?),
            (Event::Frame(frame), Some(running)) => {
                running.confirm(frame);
                self.client.report(frame.number, running.confirmed.encode());
            }
            (Event::Restore(keyframe), Some(running)) => running.restore(keyframe)?,
            (Event::Status(Status::Over(_)), Some(running)) => running.drop_guesses(),
            (Event::Closed(_), Some(running)) => {
                running.drop_guesses();
                running.seat = Seat::Spectator;
            }
            _ => {}
        }
        Ok(())
    }

    /// The state to show, once the room has answered.
    pub fn state(&self) -> Option<&G> {
        self.running
            .as_ref()
            .map(|running| if running.guesses.is_empty() { &running.confirmed } else { &running.predicted })
    }

    /// The frame of that state.
    pub fn frame(&self) -> u32 {
        self.running.as_ref().map_or(0, Running::frame)
    }

    /// The state after the last of the room's frames.
    pub fn confirmed_state(&self) -> Option<&G> {
        self.running.as_ref().map(|running| &running.confirmed)
    }

    /// The frame of that state.
    pub fn confirmed_frame(&self) -> u32 {
        self.running.as_ref().map_or(0, |running| running.confirmed_frame.number)
    }

    /// The counts so far.
    pub fn stats(&self) -> MatchStats {
        self.running.as_ref().map(|running| running.stats).unwrap_or_default()
    }
}

impl<G: Game> Running<G> {
    fn new(start: &Start, seat: Seat) -> Result<Self, String> {
        let confirmed = G::init(start)?;
        Ok(Self {
            start: start.clone(),
            seat,
            predicted: confirmed.clone(),
            confirmed,
            confirmed_frame: Frame::initial(start.players),
            guesses: VecDeque::new(),
            is_wrong: false,
            wanted: VecDeque::new(),
            played: VecDeque::new(),
            stats: MatchStats::default(),
        })
    }

    fn frame(&self) -> u32 {
        self.confirmed_frame.number + self.guesses.len() as u32
    }

    fn doubt(&mut self) {
        self.stats.rollbacks += u64::from(!self.is_wrong);
        self.is_wrong = true;
    }

    fn drop_guesses(&mut self) {
        self.guesses.clear();
        self.is_wrong = false;
    }

    fn confirm(&mut self, frame: &Frame) {
        self.confirmed.step(frame);
        self.confirmed_frame.clone_from(frame);
        if self.guesses.pop_front().is_some_and(|guess| guess != *frame) {
            self.doubt();
        }
        self.is_wrong &= !self.guesses.is_empty();
    }

    fn restore(&mut self, keyframe: &Keyframe) -> Result<(), String> {
        self.drop_guesses();
        self.confirmed = if keyframe.frame.number == 0 { G::init(&self.start) } else { G::decode(&keyframe.state) }?;
        self.confirmed_frame.clone_from(&keyframe.frame);
        Ok(())
    }

    fn look_ahead(&mut self, client: &mut Client, now: Duration, max_prediction: u32) {
        let Seat::Player(slot) = self.seat else { return };
        let mut target = self.frame();
        if let Some(open_frame) = client.first_open_frame(now) {
            self.send_input(client, open_frame.min(client.furthest_frame()));
            let timely = open_frame.saturating_sub(self.start.input_delay.into());
            target = target.max(timely.min(self.confirmed_frame.number + max_prediction));
        }
        if self.is_wrong {
            self.stats.total_resim += self.guesses.len() as u64;
            self.stats.max_rollback = self.stats.max_rollback.max(self.guesses.len() as u64);
            self.drop_guesses();
        }
        while self.frame() < target {
            if self.guesses.is_empty() {
                self.predicted.clone_from(&self.confirmed);
            }
            let guess = self.next_guess(slot);
            self.predicted.step(&guess);
            self.guesses.push_back(guess);
        }
    }

    fn send_input(&mut self, client: &mut Client, frame: u32) {
        if let Some(&input) = self.wanted.front()
            && client.input_for(frame, input)
        {
            self.played.push_back((frame, input));
            if self.start.fill == Fill::Empty {
                self.wanted.pop_front();
            }
            // With no input delay, its frame may be on show already.
            if frame > self.confirmed_frame.number && frame <= self.frame() {
                self.doubt();
            }
        }
        // One is kept: if it came late, the room is about to hold it.
        while self.played.get(1).is_some_and(|&(frame, _)| frame <= self.confirmed_frame.number) {
            self.played.pop_front();
        }
    }

    /// The others go on holding their buttons, and give no orders.
    fn next_guess(&self, slot: u8) -> Frame {
        let before = self.guesses.back().unwrap_or(&self.confirmed_frame);
        let (number, is_held) = (before.number + 1, self.start.fill == Fill::Repeat);
        let mut inputs = if is_held { before.inputs.clone() } else { vec![0; before.inputs.len()] };
        if let Some(&(frame, input)) = self.played.iter().rfind(|&&(frame, _)| frame <= number)
            && (is_held || frame == number)
        {
            inputs[usize::from(slot) - 1] = input;
        }
        before.followed_by(inputs, before.present)
    }
}
