//! What nodes need to prove that they know `cluster_secret`, and to tell when they ought to.

use std::net::IpAddr;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use skyloom_lua::Stack;
use subtle::ConstantTimeEq;

use crate::sources;

pub fn sign(secret: &[u8], text: &[u8]) -> [u8; 32] {
    let mac = Hmac::<Sha256>::new_from_slice(secret).expect("HMAC takes a key of any size");
    mac.chain_update(text).finalize().into_bytes().into()
}

pub fn challenge(stack: Stack) -> i32 {
    stack.push(&sources::random::<32>(stack)[..])
}

pub fn prove(stack: Stack) -> i32 {
    stack.push(&sign(stack.check_bytes(1), stack.check_bytes(2))[..])
}

pub fn verify(stack: Stack) -> i32 {
    let expected = sign(stack.check_bytes(1), stack.check_bytes(2));
    stack.push(bool::from(expected[..].ct_eq(stack.check_bytes(3))))
}

pub fn is_loopback(stack: Stack) -> i32 {
    stack.push(stack.check_str(1).parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback()))
}
