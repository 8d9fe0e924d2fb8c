//! Invariants that hold for any bytes.

use skyloom_kernel::Deframer;

/// The first byte picks the header's size and how the rest is split. The frames must be the same as when it comes
/// whole, and with their headers must make up the stream again.
pub fn check_frames(data: &[u8]) {
    let Some((&choice, stream)) = data.split_first() else { return };
    let header_size = if choice % 2 == 0 { 2 } else { 4 };
    let cut = |piece_size| {
        let (mut deframer, mut frames) = (Deframer::new(header_size), Vec::new());
        let outcome =
            stream.chunks(piece_size).try_for_each(|piece| deframer.feed(piece, |frame| frames.push(frame.to_vec())));
        (frames, outcome.map(|()| deframer.is_empty()))
    };
    let (frames, outcome) = cut(usize::MAX);
    let with_header = |frame: &Vec<u8>| [&(frame.len() as u32).to_be_bytes()[4 - header_size..], frame].concat();
    let rebuilt: Vec<_> = frames.iter().flat_map(with_header).collect();
    assert!(stream.starts_with(&rebuilt));
    assert_eq!(outcome == Ok(true), rebuilt == stream);
    assert_eq!(cut(1 + usize::from(choice / 2)), (frames, outcome));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 5000, ..ProptestConfig::default() })]

        #[test]
        fn frames_do_not_depend_on_how_the_bytes_arrive(
            choice in 0..24u8,
            // Mostly small, so that most lengths fit in the stream.
            stream in prop::collection::vec(prop_oneof![12 => Just(0), 4 => 0..6u8, 1 => any::<u8>()], 0..80),
        ) {
            super::check_frames(&[&[choice], &stream[..]].concat());
        }
    }
}
