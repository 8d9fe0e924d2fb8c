//! The node's C functions, behind safe methods.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;

use crate::abi::{Callback, RawContext};
use crate::{Handle, Kind};

// The node exports these, and the dynamic loader binds them.
unsafe extern "C" {
    fn skynet_callback(context: *mut RawContext, user_data: *mut c_void, callback: Option<Callback>);
    fn skynet_command(context: *mut RawContext, command: *const c_char, parameter: *const c_char) -> *const c_char;
    fn skynet_context_handle(context: *mut RawContext) -> u32;
    fn skynet_context_newsession(context: *mut RawContext) -> c_int;
    fn skynet_error(context: *mut RawContext, format: *const c_char, ...);
    fn skynet_send(
        context: *mut RawContext,
        source: u32,
        destination: u32,
        kind: c_int,
        session: c_int,
        message: *mut c_void,
        size: usize,
    ) -> c_int;
    fn skynet_sendname(
        context: *mut RawContext,
        source: u32,
        destination: *const c_char,
        kind: c_int,
        session: c_int,
        message: *mut c_void,
        size: usize,
    ) -> c_int;
    safe fn skynet_now() -> u64;
}

/// A service's access to the node, valid until the service is released.
pub(crate) struct Port(*mut RawContext);

impl Port {
    /// # Safety
    /// `context` is the one given to `init`, and the port is dropped before `release` returns.
    pub unsafe fn new(context: *mut RawContext) -> Port {
        Port(context)
    }

    /// # Safety
    /// `callback` must be sound to call with `user_data` until the service is released.
    pub unsafe fn set_callback(&self, callback: Callback, user_data: *mut c_void) {
        // SAFETY: the context is live, and the caller vouches for the rest.
        unsafe { skynet_callback(self.0, user_data, Some(callback)) }
    }

    pub fn handle(&self) -> Handle {
        // SAFETY: the context is live.
        Handle(unsafe { skynet_context_handle(self.0) })
    }

    pub fn new_session(&self) -> i32 {
        // SAFETY: the context is live.
        unsafe { skynet_context_newsession(self.0) }
    }

    pub fn log(&self, text: &str) {
        let size = c_int::try_from(text.len()).unwrap_or(c_int::MAX);
        // SAFETY: the context is live, and this exact format takes a count and that many bytes.
        unsafe { skynet_error(self.0, c"%*s".as_ptr(), size, text.as_ptr()) }
    }

    pub fn command(&self, command: &CStr, parameter: &str) -> Option<String> {
        let parameter = CString::new(parameter).ok()?;
        // SAFETY: the context is live, and the result is copied before the next command can replace it.
        unsafe {
            let result = skynet_command(self.0, command.as_ptr(), parameter.as_ptr());
            (!result.is_null()).then(|| CStr::from_ptr(result).to_string_lossy().into_owned())
        }
    }
}

pub(crate) fn now() -> u64 {
    skynet_now()
}

/// Sends a copy of `bytes`, and tells whether the destination exists. Any thread may call it, at any time.
pub(crate) fn send(source: Handle, destination: Handle, kind: Kind, session: i32, bytes: &[u8]) -> bool {
    let message = bytes.as_ptr().cast_mut().cast();
    // SAFETY: a send that names its source needs no context, and the node only reads the bytes.
    unsafe { skynet_send(ptr::null_mut(), source.0, destination.0, kind.0.into(), session, message, bytes.len()) >= 0 }
}

/// As [`send`], to a name.
pub(crate) fn send_to_name(source: Handle, name: &str, kind: Kind, session: i32, bytes: &[u8]) -> bool {
    let Ok(name) = CString::new(name) else { return false };
    let message = bytes.as_ptr().cast_mut().cast();
    // SAFETY: as in `send`.
    unsafe {
        skynet_sendname(ptr::null_mut(), source.0, name.as_ptr(), kind.0.into(), session, message, bytes.len()) >= 0
    }
}
