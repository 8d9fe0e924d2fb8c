//! A room's own rules, which its clients need not know.

use std::time::Duration;

/// What a room does about a slot whose player is not connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnDrop {
    /// Goes on, with 0 or with the stand-in input given to [`Room::seal`](super::Room::seal).
    GoOn,
    /// Stops until the player is back or has used up [`Policy::pause`].
    Pause,
}

/// How a room behaves. Change the fields of [`Policy::default`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// Whether the server runs the game, and calls [`Room::record_state`](super::Room::record_state) for each frame.
    pub simulated: bool,
    /// [`OnDrop::GoOn`] by default.
    pub on_drop: OnDrop,
    /// The match begins once every player is there, or after this long. 60 s.
    pub wait: Duration,
    /// How long one player may keep the match paused, in all. 30 s.
    pub pause: Duration,
    /// A client that is silent this long is dropped. 5 s.
    pub timeout: Duration,
    /// So is one that loses this much ground on the room. 30 s.
    pub max_lag: Duration,
    /// A match that has begun ends when nobody has been connected for this long. 60 s.
    pub empty: Duration,
    /// It also ends after this much play, which can be a day at most. 4 hours.
    pub max_length: Duration,
    /// The time between keyframes. 30 s.
    pub keyframe_interval: Duration,
    /// 256.
    pub max_spectators: usize,
}

impl Default for Policy {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        Self {
            simulated: false,
            on_drop: OnDrop::GoOn,
            wait: seconds(60),
            pause: seconds(30),
            timeout: seconds(5),
            max_lag: seconds(30),
            empty: seconds(60),
            max_length: seconds(4 * 3600),
            keyframe_interval: seconds(30),
            max_spectators: 256,
        }
    }
}

impl Policy {
    pub(super) fn is_within_a_day(&self) -> bool {
        [self.wait, self.pause, self.timeout, self.max_lag, self.empty, self.max_length, self.keyframe_interval]
            .iter()
            .all(|time| *time <= Duration::from_secs(24 * 3600))
    }
}
