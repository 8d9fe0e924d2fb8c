//! What nodes need to prove that they know `cluster_secret`, and to tell when they ought to.

use std::net::IpAddr;

use hmac::Hmac;
use sha2::Sha256;
use skyloom_lua::Stack;
use subtle::ConstantTimeEq;

use crate::{mac, sources};

pub fn sign(secret: &[u8], text: &[u8]) -> Vec<u8> {
    mac::sign::<Hmac<Sha256>>(secret, text)
}

pub fn challenge(stack: Stack) -> i32 {
    stack.push(&sources::random::<32>(stack)[..])
}

pub fn prove(stack: Stack) -> i32 {
    stack.push(sign(stack.check_bytes(1), stack.check_bytes(2)))
}

pub fn verify(stack: Stack) -> i32 {
    let [secret, text, proof] = [1, 2, 3].map(|index| stack.check_bytes(index));
    stack.push(bool::from(sign(secret, text)[..].ct_eq(proof)))
}

pub fn is_loopback(stack: Stack) -> i32 {
    stack.push(stack.check_str(1).parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback()))
}
