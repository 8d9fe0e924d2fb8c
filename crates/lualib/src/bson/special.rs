//! Making the special values, and taking them apart.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use skyloom_lua::{Stack, Type};

use super::document;
use super::element;
use super::tagged::Tagged;
use crate::sources::random;

fn push(stack: Stack, value: Tagged) -> i32 {
    stack.push_with(|out| value.write_string(out))
}

pub fn binary(stack: Stack) -> i32 {
    push(stack, Tagged::Binary { subtype: 0, data: stack.check_bytes(1) })
}

pub fn date(stack: Stack) -> i32 {
    push(stack, Tagged::date(stack.check_integer(1)).unwrap_or_else(|| stack.bad_argument(1, c"out of range")))
}

pub fn int64(stack: Stack) -> i32 {
    push(stack, Tagged::Int64(stack.check_integer(1)))
}

pub fn regex(stack: Stack) -> i32 {
    let (pattern, options) = (stack.check_bytes(1), stack.optional(2, Stack::check_bytes).unwrap_or_default());
    if let Some(part) = [pattern, options].iter().position(|part| part.contains(&0)) {
        stack.bad_argument(part as i32 + 1, c"holds a zero byte");
    }
    push(stack, Tagged::Regex { pattern, options })
}

pub fn timestamp(stack: Stack) -> i32 {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let seconds = stack.check_fits(1);
    let count = stack.optional(2, Stack::check_fits).unwrap_or_else(|| COUNT.fetch_add(1, Ordering::Relaxed));
    push(stack, Tagged::Timestamp { seconds, count })
}

pub fn object_id(stack: Stack) -> i32 {
    let mut id = [0; 12];
    match stack.optional(1, Stack::check_bytes) {
        Some(digits) => hex::decode_to_slice(digits, &mut id)
            .unwrap_or_else(|_| stack.bad_argument(1, c"an object id is 24 hex digits")),
        None => id = fresh_id(stack),
    }
    push(stack, Tagged::ObjectId(id))
}

/// The time, five bytes that stand for the process, and a counter that starts anywhere.
fn fresh_id(stack: Stack) -> [u8; 12] {
    static SEED: OnceLock<u64> = OnceLock::new();
    static COUNT: AtomicU32 = AtomicU32::new(0);
    // Drawn outside the cell's lock, since that can raise.
    let drawn = SEED.get().copied().unwrap_or_else(|| u64::from_ne_bytes(random(stack)));
    let seed = *SEED.get_or_init(|| drawn);
    let count = (seed as u32).wrapping_add(COUNT.fetch_add(1, Ordering::Relaxed));
    let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as u32;
    let mut id = [0; 12];
    id[..4].copy_from_slice(&seconds.to_be_bytes());
    id[4..9].copy_from_slice(&seed.to_be_bytes()[..5]);
    id[9..].copy_from_slice(&count.to_be_bytes()[1..]);
    id
}

/// `bson.type`.
pub fn describe(stack: Stack) -> i32 {
    stack.set_top(1);
    let tagged = stack.bytes(1).map_or(Ok(None), Tagged::from_string);
    let Some(tagged) = tagged.unwrap_or_else(|error| stack.raise(format_args!("bson: bad value: {error}"))) else {
        return match stack.type_of(1) {
            Type::Nil => stack.push("nil"),
            kind @ (Type::Boolean | Type::Number | Type::String | Type::Table) => {
                stack.push(kind.name());
                stack.insert(1);
                2
            }
            _ if document::bytes_at(stack, 1).is_some() => stack.bad_argument(1, c"an encoded document; decode it"),
            kind => stack.raise(format_args!("bson: a {} has no BSON type", kind.name())),
        };
    };
    match tagged {
        Tagged::Marker(element::MIN_KEY) => stack.push("minkey"),
        Tagged::Marker(element::MAX_KEY) => stack.push("maxkey"),
        Tagged::Marker(_) => stack.push("nil"),
        Tagged::Binary { subtype, data } => stack.push(("binary", data, i32::from(subtype))),
        Tagged::ObjectId(id) => stack.push("objectid") + stack.push_with(|out| *out = hex::encode(id).into_bytes()),
        // Skynet gives the seconds of the short form a sign.
        Tagged::Date(seconds) => stack.push(("date", u32::try_from(seconds).map_or(seconds, |s| (s as i32).into()))),
        Tagged::Regex { pattern, options } => stack.push(("regex", pattern, options)),
        Tagged::Timestamp { seconds, count } => stack.push(("timestamp", i64::from(seconds), i64::from(count))),
        Tagged::Int64(number) => stack.push(("int64", number)),
        Tagged::Opaque(_, content) => stack.push(("unsupported", content)),
    }
}
