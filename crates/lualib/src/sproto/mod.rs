//! sproto: its schema language, its compiled schemas and its wire format.
//!
//! Text becomes a schema through `syntax` and `resolve`, and `compiled` writes and reads that. `wire`, `values` and
//! `zero_pack` know the bytes of messages. Only `registry`, `encode`, `decode` and `lua` know of Lua.

mod compiled;
mod decode;
mod encode;
pub mod fuzzing;
mod lua;
mod registry;
mod resolve;
mod schema;
mod syntax;
#[cfg(test)]
mod tests;
mod values;
mod wire;
mod zero_pack;

use skyloom_lua::{Library, entry};

pub static LIBRARIES: &[&Library] = &[&CORE, &PRIVATE];

static CORE: Library = Library {
    name: c"sproto.core",
    functions: &[
        (c"newproto", entry(lua::load)),
        (c"deleteproto", entry(lua::release)),
        (c"dumpproto", entry(lua::print)),
        (c"saveproto", entry(lua::save_in_slot)),
        (c"loadproto", entry(lua::load_from_slot)),
        (c"querytype", entry(lua::query_type)),
        (c"protocol", entry(lua::query_protocol)),
        (c"default", entry(lua::default)),
        (c"encode", entry(lua::encode)),
        (c"decode", entry(lua::decode)),
        (c"pack", entry(lua::pack)),
        (c"unpack", entry(lua::unpack)),
    ],
};

static PRIVATE: Library = Library {
    name: c"skyloom.private.sproto",
    functions: &[
        (c"compile", entry(lua::compile)),
        (c"encode_packed", entry(lua::encode_packed)),
        (c"decode_after", entry(lua::decode_after)),
    ],
};
