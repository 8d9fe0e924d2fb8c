//! TLS by rustls, as a filter of bytes. Nothing here touches a socket.

mod context;
mod session;
mod trust;

use std::ffi::CStr;
use std::io::Write;

use skyloom_lua::{Library, Object, Stack, entry};

use context::Context;
use session::Session;

pub static LIBRARIES: &[&Library] = &[&ENGINE];

static ENGINE: Library = Library {
    name: c"skyloom.private.tls.engine",
    functions: &[
        (c"context", entry(|stack: Stack| stack.push_object::<Context>())),
        (c"set_cert", entry(set_cert)),
        (c"set_ciphers", entry(set_ciphers)),
        (c"client", entry(client)),
        (c"server", entry(server)),
        (c"handshaking", entry(handshaking)),
        (c"decrypt", entry(decrypt)),
        (c"encrypt", entry(encrypt)),
        (c"close", entry(close)),
    ],
};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but it is small and builds with only a C compiler")]
fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

impl Object for Context {
    const NAME: &'static CStr = c"TLS context";
}

impl Object for Session {
    const NAME: &'static CStr = c"TLS session";
}

fn expect(stack: Stack, outcome: Outcome<()>) {
    if let Err(error) = outcome {
        stack.raise_with(move |out| _ = write!(out, "TLS: {error}"));
    }
}

fn set_cert(stack: Stack) -> i32 {
    let (context, chain, key) = (stack.check_object::<Context>(1), stack.check_str(2), stack.check_str(3));
    expect(stack, context.with(|context| context.set_certificate(chain, key)));
    0
}

fn set_ciphers(stack: Stack) -> i32 {
    let (context, list) = (stack.check_object::<Context>(1), stack.check_str(2));
    context.with(|context| context.set_ciphers(list));
    0
}

fn push_session(stack: Stack, begin: impl FnOnce(&mut Context) -> Outcome<rustls::Connection>) -> i32 {
    let context = stack.check_object::<Context>(1);
    stack.push_object::<Session>();
    let session = stack.check_object::<Session>(-1);
    expect(stack, context.with(begin).map(|connection| session.with(|session| *session = Session::new(connection))));
    1
}

/// Takes a context, the server's name, whether to verify its certificate, and a file of the authorities to trust.
fn client(stack: Stack) -> i32 {
    let (name, authorities) = (stack.optional(2, Stack::check_str), stack.optional(4, Stack::check_str));
    let verify = stack.is_true(3);
    push_session(stack, |context| context.connect(name, verify, authorities))
}

fn server(stack: Stack) -> i32 {
    push_session(stack, Context::accept)
}

fn handshaking(stack: Stack) -> i32 {
    stack.push(stack.check_object::<Session>(1).with(|session| session.is_handshaking()))
}

/// Gives the plain text and whether the peer has ended its stream, or false and the cause.
fn decrypt(stack: Stack) -> i32 {
    let (session, records) = (stack.check_object::<Session>(1), stack.check_bytes(2));
    let mut ended = None;
    stack.push_with(|out| match session.with(|session| session.decrypt(records, out)) {
        Ok(closed) => ended = Some(closed),
        Err(error) => *out = format!("TLS: {error}").into_bytes(),
    });
    stack.push(ended.unwrap_or(false));
    if ended.is_none() {
        stack.insert(-2);
    }
    2
}

/// Gives the records to send, which include any that the protocol itself owes; or nil once the session is closed.
fn encrypt(stack: Stack) -> i32 {
    let (session, text) = (stack.check_object::<Session>(1), stack.check_bytes(2));
    let mut encrypted = false;
    stack.push_with(|out| encrypted = session.with(|session| session.encrypt(text, out)).is_ok());
    if encrypted { 1 } else { stack.push_nil() }
}

fn close(stack: Stack) -> i32 {
    let session = stack.check_object::<Session>(1);
    stack.push_with(|out| session.with(|session| session.close(out)))
}
