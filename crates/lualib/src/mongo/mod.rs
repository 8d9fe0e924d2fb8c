//! The native half of `skynet.db.mongo`: the documents that it sends, the framing of replies, and the sums of a login.

pub mod fuzzing;
mod reply;
mod scram;
#[cfg(test)]
mod tests;

use base64::prelude::*;
use skyloom_lua::{Library, Stack, entry};

use crate::bson::decode::push_document;
use crate::bson::{Opaque, document};
use crate::sources;
use scram::{Challenge, Mechanism};

pub static LIBRARIES: &[&Library] = &[&CODEC];

static CODEC: Library = Library {
    name: c"skyloom.private.mongo.codec",
    functions: &[
        (c"encode", entry(|stack| document::encode(stack, Opaque::Checked))),
        (c"encode_order", entry(|stack| document::encode_in_order(stack, Opaque::Checked))),
        (c"read_header", entry(read_header)),
        (c"decode_reply", entry(decode_reply)),
        (c"nonce", entry(nonce)),
        (c"read_challenge", entry(read_challenge)),
        (c"salt_password", entry(salt_password)),
        (c"prove", entry(prove)),
    ],
};

fn checked<T>(stack: Stack, outcome: Result<T, &'static str>) -> T {
    outcome.unwrap_or_else(|problem| {
        stack.push_with(|out| out.extend([b"mongo: ", problem.as_bytes()].concat()));
        stack.raise_top()
    })
}

fn read_header(stack: Stack) -> i32 {
    let header = stack.check_bytes(1).try_into().unwrap_or_else(|_| stack.bad_argument(1, c"not 16 bytes"));
    stack.push(checked(stack, reply::read_header(header)))
}

fn decode_reply(stack: Stack) -> i32 {
    push_document(stack, checked(stack, reply::body(stack.check_bytes(1))))
}

fn nonce(stack: Stack) -> i32 {
    stack.push(BASE64_STANDARD.encode(sources::random::<24>(stack)))
}

fn read_challenge(stack: Stack) -> i32 {
    let challenge = checked(stack, Challenge::read(stack.check_bytes(1), stack.check_bytes(2)));
    stack.push((challenge.nonce, challenge.salt, i64::from(challenge.rounds)))
}

fn mechanism(stack: Stack) -> Mechanism {
    match stack.check_bytes(1) {
        b"SCRAM-SHA-1" => Mechanism::Sha1,
        b"SCRAM-SHA-256" => Mechanism::Sha256,
        _ => stack.bad_argument(1, c"not a mechanism"),
    }
}

fn salt_password(stack: Stack) -> i32 {
    let (user, password, salt) = (stack.check_bytes(2), stack.check_bytes(3), stack.check_bytes(4));
    stack.push(checked(stack, mechanism(stack).salt_password(user, password, salt, stack.check_fits(5))))
}

fn prove(stack: Stack) -> i32 {
    let (mechanism, salted, conversation) = (mechanism(stack), stack.check_bytes(2), stack.check_bytes(3));
    stack.push(mechanism.client_proof(salted, conversation)) + stack.push(mechanism.server_proof(salted, conversation))
}
