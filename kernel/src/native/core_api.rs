//! The exported functions for messages, commands and the log. `skyloom.h` states their contracts, and each is as
//! safe as its caller's keeping to them.

use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

use skyloom_module::abi::{Callback, RawContext, TAG_ALLOCATE_SESSION, TAG_DONT_COPY};

use super::{bytes_of, node, service_of};
use crate::{Body, Destination, Handle, Kind, Message, Origin, Service, scheduler};

const NO_SUCH_SERVICE: c_int = -1;
const TOO_LARGE: c_int = -2;

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_callback(context: *mut RawContext, user_data: *mut c_void, callback: Option<Callback>) {
    // SAFETY: the caller gives its own context.
    if let Some(service) = unsafe { service_of(context) } {
        *service.native.callback.lock() = callback.map(|callback| (callback, user_data as usize));
        service.native.taken_over.store(true, Relaxed);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_send(
    context: *mut RawContext,
    source: u32,
    destination: u32,
    kind: c_int,
    session: c_int,
    bytes: *mut c_void,
    size: usize,
) -> c_int {
    // SAFETY: the caller gives its own context or NULL, and a buffer that suits its tags.
    let (service, body) = unsafe { (service_of(context), take_body(kind, bytes, size)) };
    body.map_or(TOO_LARGE, |body| send(service, source, Destination::Handle(Handle(destination)), kind, session, body))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_sendname(
    context: *mut RawContext,
    source: u32,
    destination: *const c_char,
    kind: c_int,
    session: c_int,
    bytes: *mut c_void,
    size: usize,
) -> c_int {
    // SAFETY: as for `skynet_send`, and the name is a C string.
    let (service, name, body) = unsafe { (service_of(context), bytes_of(destination), take_body(kind, bytes, size)) };
    body.map_or(TOO_LARGE, |body| send(service, source, Destination::parse(name), kind, session, body))
}

/// # Safety
/// `bytes` is NULL or holds `size` bytes; with the tag, it is a `malloc` block that the caller gives up.
unsafe fn take_body(tagged_kind: c_int, bytes: *mut c_void, size: usize) -> Option<Body> {
    let fits = (size as u64) < 1 << 56;
    // SAFETY: as the caller promises. A block that is too large is still freed.
    unsafe {
        if bytes.is_null() || tagged_kind & TAG_DONT_COPY != 0 {
            Some(Body::from_raw(bytes, size)).filter(|_| fits)
        } else {
            fits.then(|| Body::copy(slice::from_raw_parts(bytes.cast(), size)))
        }
    }
}

fn send(
    service: Option<&Service>,
    source: u32,
    to: Destination,
    tagged_kind: c_int,
    session: c_int,
    body: Body,
) -> c_int {
    let source = service.filter(|_| source == 0).map_or(Handle(source), Service::handle);
    let mut message = Message::new(source, Kind(tagged_kind as u8), session, body);
    if let Some(service) = service.filter(|_| tagged_kind & TAG_ALLOCATE_SESSION != 0) {
        (message.session, message.origin) = (service.new_session(), Origin::Called);
    }
    let session = message.session;
    let only_takes_a_session = to == Destination::Handle(Handle::NOBODY) && message.body.as_raw().0.is_null();
    if only_takes_a_session || node().send(to, message).is_ok() { session } else { NO_SUCH_SERVICE }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_command(
    context: *mut RawContext,
    command: *const c_char,
    parameter: *const c_char,
) -> *const c_char {
    // SAFETY: the caller gives its own context, and C strings or NULL.
    let (service, command, parameter) = unsafe { (service_of(context), bytes_of(command), bytes_of(parameter)) };
    if command == b"GETENV" {
        return node().env.get_pointer(parameter);
    }
    let Some(service) = service else { return ptr::null() };
    let Some(mut result) = service.command(command, parameter) else { return ptr::null() };
    result.push(0);
    let mut kept = service.native.result.lock();
    *kept = result;
    kept.as_ptr().cast()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_queryname(context: *mut RawContext, name: *const c_char) -> u32 {
    // SAFETY: the caller gives its own context and a C string.
    let (service, name) = unsafe { (service_of(context), bytes_of(name)) };
    service.and_then(|service| service.resolve(name)).unwrap_or_default().0
}

/// The second half of `skynet_error`; see `variadic.c`.
#[unsafe(no_mangle)]
unsafe extern "C" fn skyloom_log_bytes(context: *mut RawContext, bytes: *const u8, size: usize) {
    // SAFETY: the caller gives its own context or NULL, and `size` bytes.
    let (service, line) =
        unsafe { (service_of(context), if size == 0 { &[] } else { slice::from_raw_parts(bytes, size) }) };
    node().log(service.map_or(Handle::NOBODY, Service::handle), line);
}

#[unsafe(no_mangle)]
extern "C" fn skynet_isremote(_: *mut RawContext, address: u32, harbor: Option<&mut c_int>) -> c_int {
    if let Some(harbor) = harbor {
        *harbor = Handle(address).harbor().into();
    }
    node().is_remote(Handle(address)).into()
}

#[unsafe(no_mangle)]
extern "C" fn skynet_current_handle() -> u32 {
    scheduler::current_service().0
}

#[unsafe(no_mangle)]
extern "C" fn skynet_now() -> u64 {
    node().clock.ticks()
}

#[unsafe(no_mangle)]
extern "C" fn skynet_starttime() -> u32 {
    node().clock.start_time() as u32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_debug_memory(label: *const c_char) {
    // SAFETY: the caller gives a C string.
    let label = unsafe { bytes_of(label) };
    crate::logger::write_to_stderr(
        scheduler::current_service(),
        &[label, b" (C memory is not counted by service)"].concat(),
    );
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_lalloc(block: *mut c_void, _old_size: usize, size: usize) -> *mut c_void {
    // SAFETY: the block is NULL or came from this function.
    unsafe {
        if size != 0 {
            return libc::realloc(block, size);
        }
        libc::free(block);
    }
    ptr::null_mut()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_context_handle(context: *mut RawContext) -> u32 {
    // SAFETY: the caller gives its own context.
    unsafe { service_of(context) }.map_or(0, |service| service.handle().0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_context_newsession(context: *mut RawContext) -> c_int {
    // SAFETY: the caller gives its own context.
    unsafe { service_of(context) }.map_or(0, Service::new_session)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_handle_findname(name: *const c_char) -> u32 {
    // SAFETY: the caller gives a C string.
    node().find_local(unsafe { bytes_of(name) }).unwrap_or_default().0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_getenv(key: *const c_char) -> *const c_char {
    // SAFETY: the caller gives a C string.
    node().env.get_pointer(unsafe { bytes_of(key) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_strdup(text: *const c_char) -> *mut c_char {
    // SAFETY: the caller gives a C string.
    Body::copy(unsafe { bytes_of(text) }).into_raw().0.cast()
}
