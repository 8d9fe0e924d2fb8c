//! WebSocket frames and handshake keys, for `http.websocket`.

mod frame;
pub mod fuzzing;

use std::cell::RefCell;
use std::ffi::CStr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use sha1::{Digest, Sha1};
use skyloom_lua::{Library, Object, Stack, Type, entry};

use crate::sources::random;
pub(crate) use frame::append_text_header;
use frame::{Decoder, Mask};

pub static LIBRARIES: &[&Library] = &[&CODEC];

static CODEC: Library = Library {
    name: c"skyloom.private.websocket.codec",
    functions: &[
        (c"decoder", entry(decoder)),
        (c"decode", entry(decode)),
        (c"encode", entry(encode)),
        (c"new_key", entry(new_key)),
        (c"accept_key", entry(accept_key)),
    ],
};

/// From RFC 6455, section 1.3.
const KEY_SUFFIX: &str = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const KEY_SIZE: usize = 16;

impl Object for Decoder {
    const NAME: &'static CStr = c"WebSocket decoder";
}

fn decoder(stack: Stack) -> i32 {
    let limit = stack.check_fits(1);
    stack.push_object::<Decoder>();
    stack.check_object::<Decoder>(-1).with(|decoder| *decoder = Decoder::new(limit));
    1
}

/// Takes more input, if any. Gives a payload and its opcode; nothing; or false, a close code and the cause.
fn decode(stack: Stack) -> i32 {
    let decoder = stack.check_object::<Decoder>(1);
    match stack.bytes(2) {
        Some(input) => decoder.with(|decoder| decoder.feed(input)),
        None if decoder.with(|decoder| decoder.is_drained()) => return 0,
        None => {}
    }
    let mut outcome = Ok(None);
    stack.push_with(|payload| outcome = decoder.with(|decoder| decoder.next(payload)));
    match outcome {
        Ok(Some(opcode)) => 1 + stack.push(i32::from(opcode)),
        Ok(None) => 0,
        Err(fault) => stack.push((false, fault.close_code, fault.cause)),
    }
}

/// Takes the opcode, the payload, and a mask or true for a random one.
fn encode(stack: Stack) -> i32 {
    let (opcode, payload) = (stack.check_fits(1), stack.check_bytes(2));
    let mask = match stack.type_of(3) {
        Type::Nil | Type::Boolean => stack.is_true(3).then(|| random_mask(stack)),
        _ => Some((stack.check_integer(3) as u32).to_be_bytes()),
    };
    stack.push_with(|out| frame::encode(opcode, payload, mask, out))
}

fn random_mask(stack: Stack) -> Mask {
    thread_local! {
        /// Spares a system call for each frame.
        static STOCK: RefCell<Vec<Mask>> = const { RefCell::new(Vec::new()) };
    }
    loop {
        if let Some(mask) = STOCK.with_borrow_mut(Vec::pop) {
            return mask;
        }
        let bytes = random::<256>(stack);
        STOCK.with_borrow_mut(|stock| stock.extend_from_slice(bytes.as_chunks().0));
    }
}

fn new_key(stack: Stack) -> i32 {
    stack.push(BASE64.encode(random::<KEY_SIZE>(stack)))
}

/// Gives nil for what is not a key.
fn accept_key(stack: Stack) -> i32 {
    let key = stack.bytes(1).filter(|key| BASE64.decode(key).is_ok_and(|nonce| nonce.len() == KEY_SIZE));
    stack.push(key.map(|key| BASE64.encode(Sha1::new().chain_update(key).chain_update(KEY_SUFFIX).finalize())))
}
