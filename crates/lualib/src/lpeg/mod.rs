//! The patterns and the matching of `lpeg`. Every Lua value, and so every capture's meaning, stays in
//! `lualib/lpeg.lua`: here a capture is only a tag, and a match gives a log of where each one starts and ends.

mod byte_set;
mod compiler;
mod fingerprint;
mod grammar;
mod head;
mod machine;
mod matching;
mod pattern;
mod tree;

use skyloom_lua::{Library, entry};

pub static LIBRARIES: &[&Library] = &[&LPEG];

static LPEG: Library = Library {
    name: c"skyloom.private.lpeg",
    functions: &[
        (c"set_operators", entry(pattern::set_operators)),
        (c"text", entry(pattern::text)),
        (c"any", entry(pattern::any)),
        (c"set", entry(pattern::set)),
        (c"code_points", entry(pattern::code_points)),
        (c"sequence", entry(pattern::sequence)),
        (c"choice", entry(pattern::choice)),
        (c"difference", entry(pattern::difference)),
        (c"repetition", entry(pattern::repetition)),
        (c"negation", entry(pattern::negation)),
        (c"behind", entry(pattern::behind)),
        (c"capture", entry(pattern::capture)),
        (c"reference", entry(pattern::reference)),
        (c"grammar", entry(pattern::grammar)),
        (c"fingerprint", entry(pattern::fingerprint)),
        (c"machine", entry(matching::machine)),
        (c"start", entry(matching::start)),
        (c"resume", entry(matching::resume)),
    ],
};
