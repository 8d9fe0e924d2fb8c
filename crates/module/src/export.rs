//! The C entry points of a Rust service. No panic leaves them.

use std::any::Any;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice;

use crate::abi::RawContext;
use crate::port::Port;
use crate::{Context, Handle, Kind, RawMessage, Responder, Result, Service, Value};

/// Exports a [`Service`] under the name that launches it: `export_service!("counter", Counter)`.
///
/// The name is the one that replaces `?` in the config's `cpath`, or its last part if it has dots.
#[macro_export]
macro_rules! export_service {
    ($name:literal, $service:ty) => {
        const _: () = {
            use ::std::ffi::{c_char, c_int, c_void};
            type Exported = $crate::Exported<$service>;

            #[unsafe(export_name = concat!($name, "_create"))]
            extern "C" fn create() -> *mut c_void {
                Exported::create()
            }

            #[unsafe(export_name = concat!($name, "_init"))]
            unsafe extern "C" fn init(instance: *mut c_void, context: *mut c_void, parameter: *const c_char) -> c_int {
                // SAFETY: the node calls this once, with what `create` made.
                unsafe { Exported::init(instance, context.cast(), parameter) }
            }

            #[unsafe(export_name = concat!($name, "_release"))]
            unsafe extern "C" fn release(instance: *mut c_void) {
                // SAFETY: the node calls this last, with what `create` made.
                unsafe { Exported::release(instance) }
            }
        };
    };
}

/// The instance that the node holds. It is empty before a successful start.
pub struct Exported<S>(Option<(S, Context<S>)>);

impl<S: Service> Exported<S> {
    /// Makes the instance for `init`.
    pub fn create() -> *mut c_void {
        Box::into_raw(Box::new(Self(None))).cast()
    }

    /// # Safety
    /// The arguments are those that the node gives to a module's `init`.
    pub unsafe fn init(instance: *mut c_void, context: *mut RawContext, parameter: *const c_char) -> c_int {
        // SAFETY: `instance` came from `create` and lives until `release`, which also drops the port.
        let (this, port, parameter) = unsafe {
            let port = Port::new(context);
            port.set_callback(Self::callback, instance);
            (&mut *instance.cast::<Self>(), port, if parameter.is_null() { c"" } else { CStr::from_ptr(parameter) })
        };
        let mut context = Context::new(port);
        match catch_unwind(AssertUnwindSafe(|| S::start(&mut context, parameter.to_str()?))) {
            Ok(Ok(service)) => {
                // The launcher waits for this word if the launch was its own, and ignores it otherwise.
                let _ = context.send_raw(".launcher", Kind::TEXT, 0, b"");
                exit_if_asked(&context);
                this.0 = Some((service, context));
                return 0;
            }
            Ok(Err(error)) => context.log(format_args!("start failed: {error}")),
            Err(panic) => context.log(describe(&*panic)),
        }
        1
    }

    /// # Safety
    /// `instance` came from `create`, and is not used again.
    pub unsafe fn release(instance: *mut c_void) {
        // SAFETY: the caller gives the box back.
        let this = unsafe { Box::from_raw(instance.cast::<Self>()) };
        // The panic hook has already reported a panicking destructor, and nothing is left to end.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(this)));
    }

    unsafe extern "C" fn callback(
        _: *mut RawContext,
        instance: *mut c_void,
        kind: c_int,
        session: c_int,
        source: u32,
        bytes: *const c_void,
        size: usize,
    ) -> c_int {
        // SAFETY: callbacks never overlap, and the node keeps the message until this returns.
        let (this, bytes) = unsafe {
            (&mut *instance.cast::<Self>(), if size == 0 { &[][..] } else { slice::from_raw_parts(bytes.cast(), size) })
        };
        let Some((service, context)) = &mut this.0 else { return 0 };
        let message = RawMessage { kind: Kind(kind as u8), source: Handle(source), session, bytes };
        let failure =
            match catch_unwind(AssertUnwindSafe(|| dispatch(service, context, message).map_err(|e| e.to_string()))) {
                Ok(outcome) => outcome.err(),
                Err(panic) => {
                    context.exit();
                    Some(describe(&*panic))
                }
            };
        if let Some(reason) = &failure {
            context.log(reason);
        }
        match (context.request.take(), failure) {
            // A client message's session is a socket id, and nobody waits on it.
            (Some(request), Some(reason)) if message.kind != Kind::CLIENT => request.fail(reason),
            (Some(request), _) => request.ignore(),
            (None, _) => {}
        }
        exit_if_asked(context);
        0
    }
}

fn dispatch<S: Service>(service: &mut S, context: &mut Context<S>, message: RawMessage) -> Result<()> {
    let RawMessage { kind, source, session, bytes } = message;
    context.source = source;
    if kind == Kind::RESPONSE || kind == Kind::ERROR {
        let Some(then) = context.continuations.remove(&session) else {
            return if session == 0 { Ok(()) } else { service.handle_raw(context, message) };
        };
        let outcome = match (kind, bytes) {
            (Kind::RESPONSE, _) => Value::unpack(bytes),
            (_, b"") => Err(format!("call failed: {source}: it has ended, or gave no reason").into()),
            _ => Err(format!("call failed: {source}: {}", String::from_utf8_lossy(bytes)).into()),
        };
        return then(service, context, outcome);
    }
    context.request = Some(Responder::new(context.handle(), source, session));
    let reply = match kind {
        Kind::LUA => service.handle(context, Value::unpack(bytes)?)?,
        Kind::DEBUG if Value::unpack(bytes)?.first().and_then(Value::as_str) == Some("PING") => Vec::new(),
        Kind::TRACE => return Ok(()),
        _ => return service.handle_raw(context, message),
    };
    context.defer().reply(&reply);
    Ok(())
}

fn exit_if_asked<S>(context: &Context<S>) {
    if context.exiting {
        context.port.command(c"EXIT", "");
    }
}

fn describe(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    format!("it panicked: {}", text.unwrap_or("no message"))
}
