//! What one peer can do to a UDP listener.

use std::time::Duration;

use skyloom_netcode::udp::{Dialer, Event, Listener};

const NOW: Duration = Duration::ZERO;

/// Passes datagrams both ways twice, which opens a stream. Gives its id if it has.
fn exchange(listener: &mut Listener<()>, dialer: &mut Dialer) -> Option<u64> {
    let mut opened = None;
    for _ in 0..2 {
        while let Some(datagram) = dialer.next_datagram() {
            listener.receive(&(), &datagram, NOW);
        }
        while let Some(event) = listener.next_event() {
            match event {
                Event::Send((), datagram) => _ = dialer.receive(&datagram, NOW),
                Event::Opened(id, ()) => opened = Some(id),
                _ => {}
            }
        }
    }
    opened
}

fn open(listener: &mut Listener<()>, conversation: u32) -> Option<(Dialer, u64)> {
    let mut dialer = Dialer::new(conversation);
    dialer.send(b"hello", NOW);
    exchange(listener, &mut dialer).map(|id| (dialer, id))
}

#[test]
fn streams_that_are_opened_and_reset_lock_nobody_out() {
    let mut listener = Listener::new([7; 16], 2);
    for conversation in 0..100 {
        let (mut dialer, _) = open(&mut listener, conversation).unwrap();
        dialer.close();
        exchange(&mut listener, &mut dialer);
    }
}

#[test]
fn streams_that_never_acknowledge_their_refusal_lock_nobody_out() {
    let mut listener = Listener::new([7; 16], 3);
    let (mut honest, id) = open(&mut listener, 0).unwrap();
    for conversation in 1..100 {
        let (_, refused) = open(&mut listener, conversation).unwrap();
        listener.send(refused, b"bye", NOW);
        listener.close(refused, NOW);
    }
    assert_eq!([100, 101, 102].map(|conversation| open(&mut listener, conversation).is_some()), [true, true, false]);
    honest.send(b"still here", NOW);
    listener.receive(&(), &honest.next_datagram().unwrap(), NOW);
    assert_eq!(listener.next_event(), Some(Event::Received(id, b"still here".into())));
}

#[test]
fn a_stream_is_cut_once_4096_segments_wait_for_it() {
    const SEGMENT_BYTES: usize = 1167;
    let mut listener = Listener::new([7; 16], 1);
    let (_, id) = open(&mut listener, 0).unwrap();
    let mut send = |size| {
        listener.send(id, &vec![0; size], NOW);
        std::iter::from_fn(|| listener.next_event()).find(|event| !matches!(event, Event::Send(..)))
    };
    assert_eq!(send(4096 * SEGMENT_BYTES), None);
    assert_eq!(send(1), Some(Event::Closed(id, "too much is unsent")));
}
