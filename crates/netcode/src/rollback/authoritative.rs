//! Predicts ahead of an authoritative server, and repairs wrong predictions, as Lua's `skyloom.rollback` does.

use std::collections::VecDeque;

/// The bounds of a [`Rollback`], in frames. Change the fields of [`Options::default`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The most frames that are rerun for one confirmation; 8 by default.
    pub max_rollback: usize,
    /// How many frames are kept, the newest included; 32 by default.
    pub snap_depth: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { max_rollback: 8, snap_depth: 32 }
    }
}

/// What [`Rollback::confirm`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Confirmed {
    /// Nothing: the frame is not after the last confirmed one.
    Ignored,
    /// The prediction was right.
    Agreed,
    /// The prediction was wrong, and the later frames were rerun from the server's state.
    RolledBack {
        /// How many.
        resimulated: usize,
    },
    /// The prediction was too old to repair, so the server's state and frame are now the newest.
    Reset,
    /// The server was ahead, so its state and frame are now the newest.
    Adopted,
}

/// Counts since the start. The names are those of Lua's `stats`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Wrong predictions that were repaired by rerunning.
    pub rollbacks: u64,
    /// The most frames that one of them reran.
    pub max_rollback: u64,
    /// The frames that all of them reran.
    pub total_resim: u64,
    /// Confirmations that agreed with the prediction.
    pub corrections: u64,
    /// Wrong predictions that were too old to rerun.
    pub forced_resets: u64,
    /// The newest frame.
    pub current_frame: u64,
    /// The last confirmed frame.
    pub confirmed_frame: u64,
}

struct Snapshot<S, I> {
    state: S,
    /// Only frame 0 has none.
    inputs: Option<I>,
}

/// A prediction of states `S` from inputs `I`, by the function `F`.
pub struct Rollback<S, I, F = fn(S, u64, &I) -> S> {
    simulate: F,
    options: Options,
    /// The newest is first, so an index is an age in frames. It is never empty.
    history: VecDeque<Snapshot<S, I>>,
    stats: Stats,
}

impl<S: Clone + PartialEq, I, F: FnMut(S, u64, &I) -> S> Rollback<S, I, F> {
    /// Starts at frame 0. `simulate(state, frame, inputs)` gives the next state. Panics if `snap_depth` is 0.
    pub fn new(initial: S, simulate: F, options: Options) -> Self {
        assert!(options.snap_depth > 0, "snap_depth must be at least 1");
        Self { simulate, options, history: [Snapshot { state: initial, inputs: None }].into(), stats: Stats::default() }
    }

    /// Predicts the next frame, and gives its number and its state. The first is 1.
    pub fn advance(&mut self, inputs: I) -> (u64, &S) {
        // The server chooses frame numbers, so the last one must not be a way to cause a panic.
        let frame = self.frame().saturating_add(1);
        let state = (self.simulate)(self.history[0].state.clone(), frame, &inputs);
        self.history.truncate(self.options.snap_depth - 1);
        self.history.push_front(Snapshot { state, inputs: Some(inputs) });
        self.stats.current_frame = frame;
        (frame, self.state())
    }

    /// Takes the server's state after `frame`, and that frame's true inputs.
    pub fn confirm(&mut self, frame: u64, server_state: S, inputs: I) -> Confirmed {
        if frame <= self.stats.confirmed_frame {
            return Confirmed::Ignored;
        }
        self.stats.confirmed_frame = frame;
        let truth = Snapshot { state: server_state, inputs: Some(inputs) };
        match self.age(frame) {
            Some(age) if self.history[age].state == truth.state => {
                self.history[age].inputs = truth.inputs;
                self.stats.corrections += 1;
                Confirmed::Agreed
            }
            Some(age) if age <= self.options.max_rollback => {
                self.history[age] = truth;
                self.rerun(age);
                Confirmed::RolledBack { resimulated: age }
            }
            _ => {
                let is_ahead = frame > self.frame();
                self.history.clear();
                self.history.push_front(truth);
                self.stats.current_frame = frame;
                self.stats.forced_resets += u64::from(!is_ahead);
                if is_ahead { Confirmed::Adopted } else { Confirmed::Reset }
            }
        }
    }

    fn rerun(&mut self, frames: usize) {
        for age in (0..frames).rev() {
            let inputs = self.history[age].inputs.as_ref().expect("frame 0 is never rerun");
            let before = self.history[age + 1].state.clone();
            self.history[age].state = (self.simulate)(before, self.stats.current_frame - age as u64, inputs);
        }
        self.stats.rollbacks += 1;
        self.stats.total_resim += frames as u64;
        self.stats.max_rollback = self.stats.max_rollback.max(frames as u64);
    }
}

impl<S, I, F> Rollback<S, I, F> {
    /// The newest frame; 0 at first.
    pub fn frame(&self) -> u64 {
        self.stats.current_frame
    }

    /// The last confirmed frame; 0 at first.
    pub fn confirmed_frame(&self) -> u64 {
        self.stats.confirmed_frame
    }

    /// How many frames the prediction is ahead of the server's word.
    pub fn prediction_gap(&self) -> u64 {
        self.frame() - self.confirmed_frame()
    }

    /// The newest state.
    pub fn state(&self) -> &S {
        &self.history[0].state
    }

    /// The state after a frame that is in the history.
    pub fn snapshot_at(&self, frame: u64) -> Option<&S> {
        Some(&self.history[self.age(frame)?].state)
    }

    /// The inputs of a frame that is in the history: the true ones once it is confirmed.
    pub fn inputs_at(&self, frame: u64) -> Option<&I> {
        self.history[self.age(frame)?].inputs.as_ref()
    }

    /// The counts so far.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    fn age(&self, frame: u64) -> Option<usize> {
        usize::try_from(self.frame().checked_sub(frame)?).ok().filter(|age| *age < self.history.len())
    }
}
