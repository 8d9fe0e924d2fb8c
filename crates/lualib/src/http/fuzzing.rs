//! Invariants that hold for any bytes.

use super::Fault;
use super::chunked::{Decoder, End};

const LIMIT: usize = 4096;

#[derive(Debug, PartialEq)]
enum Outcome {
    Unfinished,
    Refused(Fault),
    Finished { trailer: Vec<u8>, consumed: usize },
}

fn decode(wire: &[u8], step: usize, limit: usize) -> (Vec<u8>, Outcome) {
    let (mut decoder, mut body, mut given) = (Decoder::new(limit), Vec::new(), 0);
    for mut input in wire.chunks(step) {
        given += input.len();
        loop {
            match decoder.decode(&mut input, &mut body) {
                Ok(End::Chunk) => {}
                Ok(End::Input) => break assert!(input.is_empty()),
                Ok(End::Body) => {
                    let (trailer, consumed) = (decoder.trailer().to_vec(), given - input.len());
                    return (body, Outcome::Finished { trailer, consumed });
                }
                Err(fault) => return (body, Outcome::Refused(fault)),
            }
        }
    }
    (body, Outcome::Unfinished)
}

/// As a chunked body, `data` keeps within the limit and decodes alike however it is split. As content, it survives
/// a round trip, unless the limit is one byte short.
pub fn check_chunked(data: &[u8]) {
    let step = data.last().map_or(1, |&byte| usize::from(byte) + 1);
    let whole = decode(data, usize::MAX, LIMIT);
    assert!(whole.0.len() <= LIMIT);
    assert_eq!(decode(data, 1, LIMIT), whole);
    assert_eq!(decode(data, step, LIMIT), whole);

    let mut wire = Vec::new();
    for chunk in data.chunks(step).chain([&[][..]]) {
        wire.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
    }
    let finished = Outcome::Finished { trailer: b"\r\n".to_vec(), consumed: wire.len() };
    wire.extend(b"GET");
    assert_eq!(decode(&wire, 7, data.len()), (data.to_vec(), finished));
    if let Some(short) = data.len().checked_sub(1) {
        assert_eq!(decode(&wire, 7, short).1, Outcome::Refused(Fault::BodyTooLarge));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const WORDS: &[&str] =
        &["\r\n", "\r\n", "\n", "0\r\n", "2\r\nab\r\n", "1;x=y\r\n", "a", "fff", "ffffffffffffffff", "-", "K: v\r\n"];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn any_bytes(data in prop::collection::vec(any::<u8>(), 0..600)) {
            check_chunked(&data);
        }

        #[test]
        fn nearly_valid_bodies(words in prop::collection::vec(prop::sample::select(WORDS), 0..12)) {
            check_chunked(words.concat().as_bytes());
        }
    }

    #[test]
    fn loose_framing_is_refused() {
        let long_extension = format!("1;{}", "x".repeat(2000));
        for wire in ["\r\n", ";a\r\n", "1\na\r\n", "1\r\nab\r\n", "1\r\na\n", "0x1\r\n", "0\r\n\n", &long_extension] {
            assert_eq!(decode(wire.as_bytes(), 1, LIMIT).1, Outcome::Refused(Fault::Chunk), "{wire:?}");
        }
        let endless_trailer = format!("0\r\n{}", "a: b\r\n".repeat(2000));
        assert_eq!(decode(endless_trailer.as_bytes(), 99, LIMIT).1, Outcome::Refused(Fault::HeadTooLarge));
    }
}
