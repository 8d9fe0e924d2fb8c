//! Call stacks for the profiler. Like tracebacks, they take nothing from the VM.

use std::ffi::CStr;
use std::{iter, ptr};

use mlua::ffi::lua_Debug;
use skyloom_kernel::{CallStack, Frame};

use super::stack::api;
use super::{Stack, sys};

/// Only the innermost are kept, since reaching a frame takes time in proportion to its level.
const MAX_FRAMES: usize = 100;
/// Lua allows no more.
const MAX_NESTED_COROUTINES: usize = 200;
const MAX_TEXT_BYTES: usize = 200;

impl Stack {
    /// Its calls from level `first` outwards, and those of the coroutines between it and `task`.
    pub(crate) fn call_stack(self, first: i32, task: Option<Stack>) -> CallStack {
        let main = api!(self.sys::sky_mainthread());
        // SAFETY: it is a thread of the same VM.
        let root = task.unwrap_or(unsafe { Stack::from_raw(main) });
        let resumers: Vec<_> = iter::successors(Some(root), |thread| thread.resumee())
            .take_while(|&thread| thread != self && thread.is_active())
            .take(MAX_NESTED_COROUTINES)
            .collect();
        let threads = iter::once((self, first)).chain(resumers.into_iter().rev().map(|thread| (thread, 0)));
        let mut frames: Vec<_> = threads
            .flat_map(|(thread, first)| (first..).map_while(move |level| thread.sampled_frame(level)))
            .take(MAX_FRAMES + 1)
            .collect();
        let is_cut = frames.len() > MAX_FRAMES;
        // At the base of a request, and of the main chunk, is a nameless function of the host's.
        if is_cut || frames.last() == Some(&Frame { name: None, place: None }) {
            frames.pop();
        }
        frames.reverse();
        CallStack { frames, is_cut }
    }

    fn resumee(self) -> Option<Stack> {
        let thread = api!(self.sys::sky_resumee());
        // SAFETY: it is a thread of the same VM, and this one holds it.
        (!thread.is_null()).then(|| unsafe { Stack::from_raw(thread) })
    }

    /// For one of the host's native functions whose caller has no name for it, as `pcall` has not.
    fn library_name(self, frame: &lua_Debug) -> Option<String> {
        // SAFETY: Lua has filled in the record, for a frame that is still there.
        let function = unsafe { sys::sky_nativeof(frame) }?;
        let mut fields = self.host().runtime.libraries.iter().flat_map(|library| library.functions);
        fields.find(|(_, field)| ptr::fn_addr_eq(field.0, function)).map(|(name, _)| name.to_string_lossy().into())
    }

    fn sampled_frame(self, level: i32) -> Option<Frame> {
        let frame = self.frame(level)?;
        let [name, source, short_source] = [frame.name, frame.source, frame.short_src.as_ptr()].map(|text| {
            // SAFETY: Lua gives C strings that live as long as the frame. Only the name may be NULL.
            if text.is_null() { &[][..] } else { unsafe { CStr::from_ptr(text) }.to_bytes() }
        });
        let tail = |text: &[u8]| String::from_utf8_lossy(&text[text.len().saturating_sub(MAX_TEXT_BYTES)..]).into();
        // Lua cuts the short form of a path to 60 bytes.
        let file = source.strip_prefix(b"@").unwrap_or(short_source);
        Some(Frame {
            name: (!name.is_empty() && name != b"?").then(|| tail(name)).or_else(|| self.library_name(&frame)),
            place: u32::try_from(frame.linedefined).ok().map(|line| (tail(file), line)),
        })
    }
}
