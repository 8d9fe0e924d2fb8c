//! The messages between a client and a room. Each is its length, its kind, and its fields.

mod to_client;
mod to_room;

pub(crate) use to_client::ToClient;
pub use to_client::{Bye, ByeCode, Status};
pub use to_room::Hello;
pub(crate) use to_room::ToRoom;

use crate::bytes::{Malformed, Put, Reader};
use crate::state;

const VERSION: u32 = 1;
/// The limit on a message that holds no state.
pub(crate) const SMALL_MESSAGE: usize = 512;
pub(crate) const LARGE_MESSAGE: usize = state::MAX_BYTES + 1024;
pub(crate) const HASHES_PER_MESSAGE: usize = 32;

fn put_message(out: &mut Vec<u8>, kind: u8, fields: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend([0, kind]);
    fields(out);
    let size = out.len() - start - 1;
    if size < 0x80 {
        out[start] = size as u8;
    } else {
        let mut length = Vec::new();
        length.put_number(size as u64);
        out.splice(start..=start, length);
    }
}

/// Takes the first message off `stream`, if it is whole. One over the limit is refused as soon as its length has come.
pub(crate) fn split_message<'a>(stream: &mut &'a [u8], limit: usize) -> Result<Option<&'a [u8]>, Malformed> {
    let mut from = Reader(stream);
    let message = match from.number() {
        Ok(0) => Err(Malformed("a message is empty")),
        Ok(size) if size > limit => Err(Malformed("a message is over the size limit")),
        size => size.and_then(|size| from.take(size)),
    };
    match message {
        Err(Malformed::CUT_SHORT) => Ok(None),
        message => message.map(Some).inspect(|_| *stream = from.0),
    }
}
