//! Invariants that hold for any bytes.

use std::fmt::Debug;

use super::decoder::{Answered, Asked, Decoder};
use super::frame::{self, Heading, PART_SIZE};

/// Small enough for short inputs to reach it.
const LIMIT: usize = 600;

pub(super) type Next<T> = fn(&mut Decoder, &mut Vec<u8>) -> Option<T>;

/// Every message in `data`, which arrives `step` bytes at a time.
pub(super) fn decode<T>(data: &[u8], step: usize, limit: usize, next: Next<T>) -> Vec<(T, Vec<u8>)> {
    let (mut decoder, mut messages, mut payload) = (Decoder::new(limit), Vec::new(), Vec::new());
    for piece in data.chunks(step) {
        decoder.push(piece);
        while let Some(message) = next(&mut decoder, &mut payload) {
            messages.push((message, std::mem::take(&mut payload)));
        }
        assert!(decoder.held() <= limit);
    }
    messages
}

fn decode_however_split<T: PartialEq + Debug>(data: &[u8], next: Next<T>) -> Vec<(T, Vec<u8>)> {
    let whole = decode(data, usize::MAX, LIMIT, next);
    for step in [1, 2 + usize::from(data.last().copied().unwrap_or(0))] {
        assert_eq!(decode(data, step, LIMIT, next), whole);
    }
    assert!(whole.iter().map(|(_, payload)| payload.len()).sum::<usize>() <= data.len());
    whole
}

/// Reads `data` as requests and as responses. How it is split makes no difference, the limit holds, and what was
/// read can be written and read again.
pub fn check_cluster_frames(data: &[u8]) {
    for (asked, payload) in decode_however_split(data, Decoder::next_request) {
        let Asked::Request(heading) = asked else { continue };
        let mut bytes = Vec::new();
        frame::write_request(&mut bytes, &heading, &payload);
        let session = if heading.is_push && payload.len() < PART_SIZE { 0 } else { heading.session };
        let expected = (Asked::Request(Heading { session, ..heading }), payload);
        assert_eq!(decode(&bytes, usize::MAX, usize::MAX, Decoder::next_request), [expected]);
    }
    for (answered, payload) in decode_however_split(data, Decoder::next_response) {
        let Answered::Success(session) = answered else { continue };
        let mut bytes = Vec::new();
        frame::write_success(&mut bytes, session, &payload);
        assert_eq!(decode(&bytes, usize::MAX, usize::MAX, Decoder::next_response), [(answered, payload)]);
    }
}
