//! Tracebacks that take nothing from the VM, so they work when its memory is full or it is between two instructions.

use std::ffi::{CStr, c_char};
use std::io::Write;

use mlua::ffi::{self, lua_Debug};

use super::Stack;
use super::stack::api;

/// A longer traceback shows this many frames from each end.
const FRAMES_AT_EACH_END: i32 = 11;

impl Stack {
    /// Appends a traceback in Lua's usual form, from frame `first` outwards.
    pub(crate) fn write_traceback(self, first: i32, out: &mut Vec<u8>) {
        out.extend_from_slice(b"\nstack traceback:");
        let depth = self.depth();
        let hidden = first + FRAMES_AT_EACH_END..depth - FRAMES_AT_EACH_END;
        for level in first..depth {
            if !hidden.contains(&level) {
                self.write_frame(level, out);
            } else if level == hidden.start {
                _ = write!(out, "\n\t...\t(skipping {} levels)", hidden.len());
            }
        }
    }

    /// Appends `file:line` for a frame of Lua code, and tells whether it was one.
    pub(crate) fn write_position(self, level: i32, out: &mut Vec<u8>) -> bool {
        let Some(frame) = self.frame(level).filter(|frame| frame.currentline > 0) else { return false };
        out.extend(frame.short_src.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0));
        _ = write!(out, ":{}", frame.currentline);
        true
    }

    /// Whether the path of every frame of Lua code begins with `root`.
    pub(crate) fn is_all_under(self, root: &str) -> bool {
        let mut lua_frames = (0..).map_while(|level| self.frame(level)).filter(|frame| frame.currentline > 0);
        lua_frames.all(|frame| {
            // SAFETY: the source of a frame of Lua code is a C string that lives as long as the frame.
            let source = unsafe { CStr::from_ptr(frame.source) }.to_bytes();
            source.strip_prefix(b"@").is_some_and(|path| path.starts_with(root.as_bytes()))
        })
    }

    fn write_frame(self, level: i32, out: &mut Vec<u8>) {
        let Some(frame) = self.frame(level) else { return };
        // SAFETY: Lua gives C strings that live as long as the frame, or NULL.
        let text = |text: *const c_char| (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy());
        out.extend_from_slice(b"\n\t");
        if !self.write_position(level, out) {
            out.extend_from_slice(b"[C]");
        }
        _ = match (text(frame.name), text(frame.namewhat).as_deref(), text(frame.what).as_deref()) {
            (Some(name), Some("global") | None, _) => write!(out, ": in function '{name}'"),
            (Some(name), Some(role), _) => write!(out, ": in {role} '{name}'"),
            (None, _, Some("main")) => write!(out, ": in main chunk"),
            (None, _, Some("Lua")) => write!(out, ": in the function at line {}", frame.linedefined),
            (None, ..) => write!(out, ": in ?"),
        };
        if frame.istailcall != 0 {
            out.extend_from_slice(b"\n\t(...tail calls...)");
        }
    }

    pub(super) fn frame(self, level: i32) -> Option<lua_Debug> {
        // SAFETY: the record is plain data, which Lua fills in.
        let mut frame = unsafe { std::mem::zeroed() };
        let found = api!(self.ffi::lua_getstack(level, &mut frame)) != 0;
        (found && api!(self.ffi::lua_getinfo(c"Slnt".as_ptr(), &mut frame)) != 0).then_some(frame)
    }

    /// Found by bisection, since reaching a frame takes time in proportion to its level.
    fn depth(self) -> i32 {
        let (mut present, mut absent) = (-1, 1);
        while self.frame(absent).is_some() {
            (present, absent) = (absent, absent * 2);
        }
        while absent - present > 1 {
            let middle = present.midpoint(absent);
            *(if self.frame(middle).is_some() { &mut present } else { &mut absent }) = middle;
        }
        absent
    }
}
