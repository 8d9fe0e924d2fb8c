use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::decoder::{Answered, Asked, Decoder};
use super::frame::{self, Heading, Name, PART_SIZE, Part, Target};
use super::fuzzing::{check_cluster_frames, decode};
use super::parts::{Parts, Refusal};
use super::proof;

/// Frames of both directions with few sessions and small totals, so that parts meet their starts.
fn plausible_frame() -> impl Strategy<Value = Vec<u8>> {
    let kind = prop::sample::select(vec![0, 1, 2, 3, 4, 0x41, 0x80, 0x81, 0xc1]);
    let size = prop::sample::select(vec![0, 1, 300, 600, 601]);
    (0..5, kind, 0..3u32, size, vec(any::<u8>(), 0..12)).prop_map(|(shape, kind, session, size, noise)| {
        let (session, total, filler) = (&session.to_le_bytes()[..], &u32::to_le_bytes(size), vec![7; size as usize]);
        let body = match shape {
            0 => [&[kind], &b"\x03abc"[..], session, total].concat(),
            1 => [&[kind], session, &filler].concat(),
            2 => [session, &[kind], total].concat(),
            3 => [session, &[kind], &filler].concat(),
            _ => noise,
        };
        [&(body.len() as u16).to_be_bytes()[..], &body].concat()
    })
}

fn target() -> impl Strategy<Value = Target> {
    let name = vec(any::<u8>(), 1..=255).prop_map(|name| Target::Name(Name::new(&name).unwrap()));
    prop_oneof![any::<u32>().prop_map(Target::Address), name]
}

fn payload() -> impl Strategy<Value = Vec<u8>> {
    (0..4usize, 0..5usize).prop_map(|(parts, extra)| {
        (0..(parts * PART_SIZE + extra).saturating_sub(2)).map(|n| (n % 251) as u8).collect()
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_frames_keep_the_invariants(frames in vec(plausible_frame(), 0..40)) {
        check_cluster_frames(&frames.concat());
    }

    #[test]
    fn a_call_survives_the_wire(target in target(), session in 1..=u32::MAX, payload in payload(), step in 9..70_000usize) {
        let (heading, mut bytes) = (Heading { target, session, is_push: false }, Vec::new());
        frame::write_request(&mut bytes, &heading, &payload);
        let requests = decode(&bytes, step, payload.len(), Decoder::next_request);
        prop_assert_eq!(requests, [(Asked::Request(heading), payload.clone())]);

        bytes.clear();
        frame::write_success(&mut bytes, session, &payload);
        let responses = decode(&bytes, step, payload.len(), Decoder::next_response);
        prop_assert_eq!(responses, [(Answered::Success(session), payload)]);
    }
}

#[test]
fn unfinished_messages_share_the_limit() {
    let part = |session, size, is_last| Part { session, bytes: &[0; 10][..size], is_last };
    let mut parts = Parts::new(10);
    parts.start(1, (), 8);
    parts.start(2, (), 8);
    assert_eq!(parts.add(&part(1, 7, false)), None);
    assert_eq!(parts.add(&part(2, 8, true)), Some(Err(Refusal::TooLarge)));
    assert_eq!(parts.add(&part(1, 1, true)), Some(Ok(((), vec![0; 8]))));
    assert_eq!(parts.held(), 0);
}

#[test]
fn starts_without_parts_are_not_kept_without_end() {
    let mut parts = Parts::new(10);
    (0..=16_384).for_each(|session| parts.start(session, (), 1));
    let mut finish = |session| parts.add(&Part { session, bytes: b"x", is_last: true });
    assert_eq!(finish(16_384), Some(Err(Refusal::Inconsistent)));
    assert_eq!(finish(16_383), Some(Ok(((), b"x".to_vec()))));
}

/// Test case 2 of RFC 4231.
#[test]
fn a_proof_is_hmac_sha_256() {
    assert_eq!(
        hex::encode(proof::sign(b"Jefe", b"what do ya want for nothing?")),
        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
    );
}
