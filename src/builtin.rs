//! The files of `lualib/` and `service/`, which `build.rs` puts in the binary.

use skyloom_lua::BuiltinFiles;

pub static FILES: BuiltinFiles = include!(concat!(env!("OUT_DIR"), "/builtin_files.rs"));

/// `name` is a path such as `lualib/skynet.lua`.
pub fn text(name: impl AsRef<[u8]>) -> Option<&'static str> {
    FILES.iter().find(|(path, _)| path.as_bytes() == name.as_ref()).map(|&(_, text)| text)
}
