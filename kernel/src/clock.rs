use std::ops::Add;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use crate::native::monotonic_ns;

/// The unit of Skynet's timers.
const TICK_NS: u64 = 10_000_000;
const MILLISECOND_NS: u64 = 1_000_000;

/// A reading of the node's clock, in nanoseconds. It also identifies the message whose handling began then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(pub u64);

impl Stamp {
    /// The time from `earlier` to this, or zero if it is not earlier.
    pub fn since(self, earlier: Stamp) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }

    pub(crate) fn of_tick(tick: u64) -> Stamp {
        Stamp(tick.saturating_mul(TICK_NS))
    }

    pub(crate) fn tick(self) -> u64 {
        self.0 / TICK_NS
    }

    pub(crate) fn of_millisecond(millisecond: u64) -> Stamp {
        Stamp(millisecond.saturating_mul(MILLISECOND_NS))
    }

    /// Whole milliseconds.
    pub fn millisecond(self) -> u64 {
        self.0 / MILLISECOND_NS
    }
}

impl Add<Duration> for Stamp {
    type Output = Stamp;

    fn add(self, duration: Duration) -> Stamp {
        Stamp(self.0.saturating_add(duration.as_nanos().try_into().unwrap_or(u64::MAX)))
    }
}

/// Monotonic time since the whole Unix second in which the node started.
pub struct Clock {
    origin_ns: u64,
    start_time: u64,
    /// Services learn of a move by a message, which orders it.
    virtual_ns: Option<AtomicU64>,
}

impl Clock {
    pub(crate) fn start(is_virtual: bool) -> Clock {
        let unix = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Clock {
            origin_ns: monotonic_ns().wrapping_sub(unix.subsec_nanos().into()),
            start_time: unix.as_secs(),
            virtual_ns: is_virtual.then(AtomicU64::default),
        }
    }

    /// The real present, by which work is measured.
    #[inline]
    pub fn now(&self) -> Stamp {
        Stamp(monotonic_ns().wrapping_sub(self.origin_ns))
    }

    /// The present as services and their timers know it. It differs from [`Clock::now`] only if time is virtual.
    #[inline]
    pub fn time(&self) -> Stamp {
        self.virtual_ns.as_ref().map_or_else(|| self.now(), |time| Stamp(time.load(Relaxed)))
    }

    /// [`Clock::time`] in hundredths of a second.
    pub fn ticks(&self) -> u64 {
        self.time().tick()
    }

    /// Whether only [`crate::Node::move_time_to`] moves the services' time.
    pub fn is_virtual(&self) -> bool {
        self.virtual_ns.is_some()
    }

    pub(crate) fn move_to(&self, time: Stamp) {
        self.virtual_ns.as_ref().inspect(|present| _ = present.fetch_max(time.0, Relaxed));
    }

    /// The Unix second from which the clock counts.
    pub fn start_time(&self) -> u64 {
        self.start_time
    }
}
