//! Invariants that hold for any bytes.

use super::frame::{self, BINARY, CLOSE, CONTINUATION, Decoder, FINAL, Fault, MAX_CONTROL_PAYLOAD, PING, TOO_LARGE};

const LIMIT: usize = 300;

fn decode(wire: &[u8], step: usize, limit: usize) -> (Vec<(u8, Vec<u8>)>, Option<Fault>) {
    let (mut decoder, mut messages) = (Decoder::new(limit), Vec::new());
    for input in wire.chunks(step) {
        decoder.feed(input);
        loop {
            let mut payload = Vec::new();
            match decoder.next(&mut payload) {
                Ok(Some(opcode)) => messages.push((opcode, payload)),
                Ok(None) => break,
                Err(fault) => return (messages, Some(fault)),
            }
        }
    }
    (messages, None)
}

/// As a stream, `data` gives only messages within the limit, and the same ones however it is split. As a payload, it
/// survives a round trip in two fragments with a ping between them, unless the limit is one byte short.
pub fn check_frames(data: &[u8]) {
    let step = data.last().map_or(1, |&byte| usize::from(byte) + 1);
    let whole = decode(data, usize::MAX, LIMIT);
    for (opcode, payload) in &whole.0 {
        assert!(payload.len() <= if *opcode < CLOSE { LIMIT } else { MAX_CONTROL_PAYLOAD });
    }
    assert_eq!(decode(data, 1, LIMIT), whole);
    assert_eq!(decode(data, step, LIMIT), whole);

    let (mut wire, (first, second)) = (Vec::new(), data.split_at(step.min(data.len())));
    frame::encode(BINARY, first, data.first_chunk().copied(), &mut wire);
    wire[0] &= !FINAL;
    frame::encode(PING, b"beat", None, &mut wire);
    frame::encode(CONTINUATION, second, data.last_chunk().copied(), &mut wire);
    assert_eq!(decode(&wire, step, data.len()), (vec![(PING, b"beat".to_vec()), (BINARY, data.to_vec())], None));
    if let Some(short) = data.len().checked_sub(1) {
        assert_eq!(decode(&wire, step, short).1, Some(TOO_LARGE));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_frame() -> impl Strategy<Value = Vec<u8>> {
        let first = prop::sample::select(&[0x00, 0x01, 0x02, 0x80, 0x81, 0x82, 0x88, 0x89, 0x8a, 0x09, 0xc1][..]);
        (first, prop::collection::vec(any::<u8>(), 0..160), any::<Option<[u8; 4]>>()).prop_map(|(first, data, mask)| {
            let mut wire = Vec::new();
            frame::encode(BINARY, &data, mask, &mut wire);
            wire[0] = first;
            wire
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

        #[test]
        fn any_bytes(data in prop::collection::vec(any::<u8>(), 0..600)) {
            check_frames(&data);
        }

        #[test]
        fn frames_in_any_order(frames in prop::collection::vec(any_frame(), 0..8)) {
            check_frames(&frames.concat());
        }
    }

    #[test]
    fn violations_are_refused_by_their_header() {
        for wire in [&[0xc1, 1][..], &[0x83, 1], &[0x80, 1], &[0x09, 1], &[0x89, 126, 0, 126], &[0x01, 0, 0x81, 1]] {
            assert_eq!(decode(wire, 1, LIMIT).1.map(|fault| fault.close_code), Some(1002), "{wire:x?}");
        }
        assert_eq!(decode(&[0x82, 127, 255, 255, 255, 255, 255, 255, 255, 255], 1, LIMIT).1, Some(TOO_LARGE));
    }
}
