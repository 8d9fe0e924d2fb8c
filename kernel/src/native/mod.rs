//! The C edge: services in shared libraries, and the functions that the executable exports to them.

mod core_api;
mod event;
mod library;
mod socket_api;

use std::ffi::{CStr, c_char, c_void};
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::{io, ptr};

use parking_lot::Mutex;
use skyloom_module::abi::{Callback, RawContext};

use crate::{Message, Node, Origin, Service, socket};
pub(crate) use event::{event_bytes, free_event, inspect_event};
pub use library::is_in_skynets_folder;
pub(crate) use library::{is_games_own, load};

/// For the C functions that take no context.
static NODE: OnceLock<Arc<Node>> = OnceLock::new();

/// Makes `node` the one that native code reaches. A process has one such node, and only the first call counts.
pub fn serve(node: &Arc<Node>) {
    NODE.get_or_init(|| node.clone());
}

fn node() -> &'static Arc<Node> {
    NODE.get().expect("native code runs only in a node that serves it")
}

/// The `struct skynet_context *` of a service.
pub fn context_of(service: &Service) -> *mut RawContext {
    ptr::from_ref(service).cast_mut().cast()
}

/// # Safety
/// `context` is NULL, or came from [`context_of`] for a service that is not yet released.
unsafe fn service_of<'a>(context: *mut RawContext) -> Option<&'a Service> {
    // SAFETY: as the caller promises.
    unsafe { context.cast::<Service>().as_ref() }
}

/// # Safety
/// `text` is NULL or a C string that outlives the result.
unsafe fn bytes_of<'a>(text: *const c_char) -> &'a [u8] {
    // SAFETY: as the caller promises.
    if text.is_null() { b"" } else { unsafe { CStr::from_ptr(text) }.to_bytes() }
}

/// A count that rises at some steady rate, and is cheap to read.
#[inline(always)]
pub(crate) fn cycles() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    monotonic_ns()
}

/// The arithmetic of `Instant` would cost as much as the reading.
#[inline]
pub(crate) fn monotonic_ns() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes to `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// A duplicate of any descriptor of the process, for [`Node::socket_adopt`].
pub fn duplicate(descriptor: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: fcntl checks the descriptor, and the one that it gives is new.
    unsafe {
        match libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) {
            -1 => Err(io::Error::last_os_error()),
            copy => Ok(OwnedFd::from_raw_fd(copy)),
        }
    }
}

/// How many bytes the system has taken for a TCP socket and not yet sent. It gives 0 for any other descriptor.
pub(crate) fn unsent_bytes(descriptor: RawFd) -> usize {
    let mut count: libc::c_int = 0;
    // SAFETY: ioctl checks the descriptor, and this request only writes an int.
    unsafe { libc::ioctl(descriptor, libc::SIOCOUTQNSD as _, &raw mut count) };
    count as usize
}

/// What the C ABI keeps for each service. A Lua service has it too, since its C modules may use the ABI.
#[derive(Default)]
pub(crate) struct NativeState {
    /// Messages go to `callback`, not to the instance.
    taken_over: AtomicBool,
    /// With its user data.
    callback: Mutex<Option<(Callback, usize)>>,
    /// The last command's result, as a C string.
    result: Mutex<Vec<u8>>,
}

impl NativeState {
    #[inline]
    pub fn has_callback(&self) -> bool {
        self.taken_over.load(Relaxed)
    }
}

impl Service {
    /// Whether C code has taken over this service's messages.
    pub fn has_native_callback(&self) -> bool {
        self.native.has_callback()
    }

    /// Gives the messages back to the instance.
    pub fn clear_native_callback(&self) {
        self.native.taken_over.store(false, Relaxed);
    }
}

/// Gives a message to the service's C callback.
pub(crate) fn dispatch(service: &Service, message: Message) {
    let Some((callback, user_data)) = *service.native.callback.lock() else {
        return match message.origin {
            Origin::Socket => socket::discard(service.node(), message),
            _ if message.is_call() => service.node().bounce(service.handle(), message, "it has no callback"),
            _ => {}
        };
    };
    let Message { source, session, kind, body, .. } = message;
    let (bytes, size) = body.as_raw();
    let user_data = user_data as *mut c_void;
    // SAFETY: the module gave this callback for this user data, and only the holder of the turn gets here.
    let kept = unsafe { callback(context_of(service), user_data, kind.0.into(), session, source.0, bytes, size) };
    if kept != 0 {
        std::mem::forget(body);
    }
}
