//! `bson`: Lua values to and from the documents of <https://bsonspec.org>.
//!
//! `element` and `tagged` know the bytes, and nothing of Lua. The `bson` crate would not do for them: it refuses the
//! text that is not UTF-8, and the raw values, which Skynet's programs may store and read.

pub(crate) mod decode;
pub(crate) mod document;
pub(crate) mod element;
mod encode;
pub mod fuzzing;
mod special;
mod tagged;
#[cfg(test)]
mod tests;

use skyloom_lua::{Library, entry};

pub(crate) use encode::Opaque;

pub static LIBRARIES: &[&Library] = &[&BSON];

static BSON: Library = Library {
    name: c"skyloom.private.bson",
    functions: &[
        (c"encode", entry(|stack| document::encode(stack, Opaque::Unchecked))),
        (c"encode_order", entry(|stack| document::encode_in_order(stack, Opaque::Unchecked))),
        (c"decode", entry(document::decode)),
        (c"to_lightuserdata", entry(document::address)),
        (c"binary", entry(special::binary)),
        (c"date", entry(special::date)),
        (c"int64", entry(special::int64)),
        (c"objectid", entry(special::object_id)),
        (c"regex", entry(special::regex)),
        (c"timestamp", entry(special::timestamp)),
        (c"type", entry(special::describe)),
    ],
};
