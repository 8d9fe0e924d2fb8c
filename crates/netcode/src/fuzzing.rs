//! What the fuzz targets and the property tests run. Each takes any bytes, and panics if a promise is broken.
//!
//! It is public only for those targets, and may change in any release.

use std::time::Duration;

use crate::bytes::Reader;
use crate::lockstep::room::{Event, Policy};
use crate::lockstep::wire::ToClient;
use crate::lockstep::{Client, Hello, Room, Seat, Start};
use crate::replay::Replay;
use crate::replay_blocks;
use crate::udp::{self, Dialer, Listener};

/// Pieces of the data, each with a byte that says what to do with it.
fn steps(data: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut from = Reader(data);
    std::iter::from_fn(move || {
        let [choice, size] = from.array().ok()?;
        Some((choice, from.take(usize::from(size).min(from.0.len())).ok()?))
    })
}

/// Two players and a spectator say anything, and the room keeps an honest third player and writes a readable replay.
pub fn check_room(data: &[u8]) {
    const HONEST: u64 = 0;
    _ = Hello::read(&mut &data[..]);
    let simulated = data.len().is_multiple_of(2);
    let policy = Policy { simulated, keyframe_interval: Duration::from_millis(200), ..Policy::default() };
    let (mut room, mut honest) = (Room::new(Start::new(0, 3), policy, Duration::ZERO).unwrap(), Client::new("", 0));
    let (mut now, mut peers) = (Duration::ZERO, [u64::MAX; 3]);
    honest.connect(now);
    let mut hello = Hello::read(&mut &honest.take_output(now)[..]).unwrap().unwrap();
    room.admit(HONEST, Seat::Player(3), &hello, now).unwrap();
    room.begin();
    for ((choice, bytes), step) in steps(data).zip(1..) {
        let seat = choice % 3;
        if choice & 0x40 == 0 {
            (hello.session, peers[usize::from(seat)]) = (step, step);
            _ = room.admit(step, Seat::from_number(seat), &hello, now);
        }
        room.receive(peers[usize::from(seat)], bytes, now);
        now += Duration::from_millis(if choice & 0x80 == 0 { 70 } else { 0 });
        while room.tick(now) {
            room.seal(|_| 0);
            assert_eq!(room.record_state(vec![1]).is_ok(), simulated);
        }
        while let Some(event) = room.next_event() {
            assert_ne!(event, Event::Close(HONEST));
            if let Event::Send(HONEST, bytes) = event {
                honest.receive(&bytes, now);
            }
        }
        while honest.next_event().is_some() {}
        room.receive(HONEST, &honest.take_output(now), now);
        assert!(!honest.needs_connection(now));
    }
    assert_eq!(Replay::parse(&room.take_replay()).unwrap().last_frame(), room.frame().number);
}

/// A room says anything, before or after a proper welcome.
pub fn check_client(data: &[u8]) {
    let (mut client, mut now, mut welcome) = (Client::new("", 0), Duration::ZERO, Vec::new());
    ToClient::Welcome { seat: Seat::Player(1), sealed: 0, start: Start::new(0, 3) }.write(&mut welcome);
    for (choice, bytes) in steps(data) {
        if client.needs_connection(now) {
            client.connect(now);
            client.receive(if choice & 1 == 0 { &welcome } else { &[] }, now);
        }
        client.receive(bytes, now);
        now += Duration::from_millis(choice.into());
        while client.next_event().is_some() {}
        client.input(choice.into());
        client.first_open_frame(now);
        client.take_output(now);
    }
}

/// A file is anything, or any blocks with the right checksums. Whatever is read can be played.
pub fn check_replay(data: &[u8]) {
    let mut blocks = Room::new(Start::new(0, 3), Policy::default(), Duration::ZERO).unwrap().take_replay();
    steps(data).for_each(|(kind, body)| replay_blocks::write(&mut blocks, kind % 8, body));
    for replay in [data, &blocks, &blocks[..blocks.len() - 1]].into_iter().flat_map(Replay::parse) {
        for (number, _) in replay.keyframes() {
            assert_eq!(replay.seek(number).1.count() as u32, replay.last_frame() - number);
        }
        replay.desyncs().iter().for_each(|desync| _ = desync.differences());
    }
}

/// The owner of one stream sends any datagrams and any segments, and another stream goes on.
pub fn check_udp(data: &[u8]) {
    let (mut listener, mut dialers) = (Listener::new([0; 16], 8), [Dialer::new(0), Dialer::new(0)]);
    let (mut now, mut head, mut honest_stream, mut heard) = (Duration::ZERO, Vec::new(), None, 0);
    let steps: Vec<_> = [(0, &[][..]); 2].into_iter().chain(steps(data)).collect();
    for &(choice, bytes) in &steps {
        now += udp::TICK * u32::from(choice / 8);
        listener.receive(&1, &[if choice & 1 == 0 { &head[..] } else { &[] }, bytes].concat(), now);
        for (address, dialer) in dialers.iter_mut().enumerate() {
            dialer.send(b"x", now);
            while let Some(datagram) = dialer.next_datagram() {
                listener.receive(&address, &datagram, now);
                head = datagram[..9].into();
            }
        }
        listener.tick(now);
        while let Some(event) = listener.next_event() {
            match event {
                udp::Event::Send(address, datagram) => _ = dialers[address].receive(&datagram, now),
                udp::Event::Opened(id, 0) => honest_stream = Some(id),
                udp::Event::Received(id, bytes) if Some(id) == honest_stream => heard += bytes.len(),
                udp::Event::Received(id, bytes) => listener.send(id, &bytes, now),
                _ => {}
            }
        }
    }
    assert_eq!(heard, steps.len());
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Short messages of small numbers, since those get past the first checks.
    fn script() -> impl Strategy<Value = Vec<u8>> {
        let byte = prop_oneof![4 => 0..9_u8, 1 => any::<u8>()];
        let step = (any::<u8>(), vec(byte, 0..30))
            .prop_map(|(choice, body)| [vec![choice, body.len() as u8 + 1, body.len() as u8], body].concat());
        vec(step, 0..40).prop_map(|steps| steps.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_bytes_break_a_decoder(data in script()) {
            super::check_room(&data);
            super::check_client(&data);
            super::check_replay(&data);
            super::check_udp(&data);
        }
    }
}
