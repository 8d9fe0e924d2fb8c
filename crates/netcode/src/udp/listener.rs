//! The server's end of many streams, on one socket.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::Hash;
use std::time::Duration;

use siphasher::sip::SipHasher24;

use super::Datagram;
use super::channel::Channel;

/// A cookie opens a stream during the period in which it was made, and the next.
const COOKIE_PERIOD_S: u64 = 10;
/// For each of `max_streams`.
const SPENT_PER_STREAM: usize = 8;
/// How long a closing stream goes on resending its last bytes.
const LINGER: Duration = Duration::from_secs(5);
const CLOSED_BY_HOST: &str = "the host has closed it";

/// What a listener has for its host. A stream's id is a 64-bit keyed hash.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<Address> {
    /// Send this datagram.
    Send(Address, Vec<u8>),
    /// A stream has opened, from an address that has shown that it can receive. The host must time out a silent one.
    Opened(u64, Address),
    /// The next bytes of a stream.
    Received(u64, Vec<u8>),
    /// A stream that the host had not closed has ended, and why.
    Closed(u64, &'static str),
}

#[derive(Debug)]
struct Stream<Address> {
    address: Address,
    channel: Channel,
    closing_at: Option<Duration>,
}

/// Accepts streams from [`Dialer`](super::Dialer)s. After any call, the host carries out its events.
#[derive(Debug)]
pub struct Listener<Address> {
    key: SipHasher24,
    max_streams: usize,
    /// By their cookies, which are their ids.
    streams: BTreeMap<u64, Stream<Address>>,
    /// Those that have something to acknowledge or to resend.
    busy: BTreeSet<u64>,
    /// Those that the host has closed, by when they end at the latest.
    closing: BTreeSet<(Duration, u64)>,
    /// The cookies of ended streams, kept until they expire so that a late datagram does not open them again.
    spent: BTreeSet<u64>,
    spent_order: VecDeque<(Duration, u64)>,
    events: VecDeque<Event<Address>>,
}

impl<Address: Clone + Eq + Hash> Listener<Address> {
    /// `secret` must be random. Past `max_streams`, a new stream ends one that is closing, or else is reset.
    pub fn new(secret: [u8; 16], max_streams: usize) -> Self {
        let (streams, busy, closing, spent, spent_order, events) = Default::default();
        Self {
            key: SipHasher24::new_with_key(&secret),
            max_streams,
            streams,
            busy,
            closing,
            spent,
            spent_order,
            events,
        }
    }

    /// Takes a datagram. Only one with a stream's cookie, from that stream's address, can harm that stream.
    pub fn receive(&mut self, from: &Address, datagram: &[u8], now: Duration) {
        match Datagram::decode(datagram) {
            Some(Datagram::Knock { conversation }) => {
                let cookie = self.cookie(from, conversation, now.as_secs() / COOKIE_PERIOD_S);
                self.answer(from, &Datagram::Cookie { conversation, cookie });
            }
            Some(Datagram::Segments { cookie, segments }) => {
                if self.is_stream_of(from, cookie) || self.open(from, cookie, segments, now) {
                    self.read(cookie, segments, now);
                } else {
                    self.answer(from, &Datagram::Reset { cookie });
                }
            }
            Some(Datagram::Reset { cookie }) if self.is_stream_of(from, cookie) => {
                self.end(cookie, "the peer has closed it", now);
            }
            _ => {}
        }
    }

    /// Adds bytes to a stream, and sends them at once.
    pub fn send(&mut self, id: u64, bytes: &[u8], now: Duration) {
        self.drive(id, now, |channel| channel.queue(bytes).and_then(|()| channel.flush(now)));
    }

    /// Ends a stream once what was sent has arrived, or after 5 s.
    pub fn close(&mut self, id: u64, now: Duration) {
        if let Some(stream) = self.streams.get_mut(&id) {
            self.closing.insert((*stream.closing_at.get_or_insert(now + LINGER), id));
            self.busy.insert(id);
        }
    }

    /// Acknowledges and resends. Call it each [`TICK`](super::TICK) while [`Listener::is_busy`].
    pub fn tick(&mut self, now: Duration) {
        for id in self.busy.clone() {
            self.drive(id, now, |channel| channel.flush(now));
            let Some(stream) = self.streams.get(&id) else { continue };
            let is_drained = stream.channel.is_drained();
            if stream.closing_at.is_some_and(|at| is_drained || now >= at) {
                self.end(id, CLOSED_BY_HOST, now);
            } else if is_drained {
                self.busy.remove(&id);
            }
        }
    }

    /// Whether a tick has anything to do.
    pub fn is_busy(&self) -> bool {
        !self.busy.is_empty()
    }

    /// The next thing for the host to do or to know.
    pub fn next_event(&mut self) -> Option<Event<Address>> {
        self.events.pop_front()
    }

    fn cookie(&self, address: &Address, conversation: u32, period: u64) -> u64 {
        let mut hasher = self.key;
        (address, conversation, period).hash(&mut hasher);
        std::hash::Hasher::finish(&hasher)
    }

    fn is_stream_of(&self, address: &Address, cookie: u64) -> bool {
        self.streams.get(&cookie).is_some_and(|stream| stream.address == *address)
    }

    fn answer(&mut self, to: &Address, datagram: &Datagram) {
        self.events.push_back(Event::Send(to.clone(), datagram.encode()));
    }

    fn open(&mut self, from: &Address, cookie: u64, segments: &[u8], now: Duration) -> bool {
        self.forget_spent(now);
        let Some(conversation) = segments.first_chunk().copied().map(u32::from_le_bytes) else { return false };
        let period = now.as_secs() / COOKIE_PERIOD_S;
        let is_ours =
            [period, period.saturating_sub(1)].iter().any(|&at| self.cookie(from, conversation, at) == cookie);
        if !is_ours || self.spent.contains(&cookie) || self.streams.contains_key(&cookie) || !self.make_room(now) {
            return false;
        }
        let channel = Channel::new(conversation, cookie, now);
        self.streams.insert(cookie, Stream { address: from.clone(), channel, closing_at: None });
        self.events.push_back(Event::Opened(cookie, from.clone()));
        true
    }

    /// The host no longer counts a stream that it has closed, so one peer could hold every place with those.
    fn make_room(&mut self, now: Duration) -> bool {
        if self.streams.len() >= self.max_streams
            && let Some(&(_, oldest)) = self.closing.first()
        {
            self.end(oldest, CLOSED_BY_HOST, now);
        }
        self.streams.len() < self.max_streams
    }

    /// When too many are kept the oldest go early. To refuse new streams instead would let one peer lock out the rest.
    fn forget_spent(&mut self, now: Duration) {
        while let Some(&(until, oldest)) = self.spent_order.front() {
            if now <= until && self.spent.len() / SPENT_PER_STREAM <= self.max_streams {
                break;
            }
            self.spent.remove(&oldest);
            self.spent_order.pop_front();
        }
    }

    fn read(&mut self, id: u64, segments: &[u8], now: Duration) {
        let mut bytes = Vec::new();
        self.drive(id, now, |channel| channel.receive(segments, now).map(|read| bytes = read));
        if !bytes.is_empty() && self.streams.get(&id).is_some_and(|stream| stream.closing_at.is_none()) {
            self.events.push_back(Event::Received(id, bytes));
        }
    }

    fn drive(&mut self, id: u64, now: Duration, step: impl FnOnce(&mut Channel) -> Result<(), &'static str>) {
        let Some(stream) = self.streams.get_mut(&id) else { return };
        if let Err(problem) = step(&mut stream.channel) {
            return self.end(id, problem, now);
        }
        while let Some(datagram) = stream.channel.next_datagram() {
            self.events.push_back(Event::Send(stream.address.clone(), datagram));
        }
        self.busy.insert(id);
    }

    fn end(&mut self, id: u64, why: &'static str, now: Duration) {
        let Some(stream) = self.streams.remove(&id) else { return };
        self.busy.remove(&id);
        self.spent.insert(id);
        self.spent_order.push_back((now + Duration::from_secs(2 * COOKIE_PERIOD_S), id));
        self.answer(&stream.address, &Datagram::Reset { cookie: id });
        match stream.closing_at {
            Some(at) => _ = self.closing.remove(&(at, id)),
            None => self.events.push_back(Event::Closed(id, why)),
        }
    }
}
