//! The functions as Lua calls them.

use std::time::SystemTime;

use base64::prelude::*;
use hmac::Hmac;
use md5::{Digest, Md5};
use sha1::Sha1;
use skyloom_lua::Stack;

use super::ciphers::{self, Padding};
use super::{Word, handshake, text};
use crate::{mac, sources};

const MAX_MD5_KEY: usize = 256;

fn check_word(stack: Stack, index: i32) -> Word {
    stack.check_bytes(index).try_into().unwrap_or_else(|_| stack.bad_argument(index, c"must be 8 bytes long"))
}

fn check_nonzero_word(stack: Stack, index: i32) -> Word {
    let word = check_word(stack, index);
    if word == Word::default() {
        stack.bad_argument(index, c"a key cannot be zero");
    }
    word
}

fn check_padding(stack: Stack, index: i32) -> Padding {
    match stack.optional(index, Stack::check_integer) {
        None | Some(0) => Padding::Iso7816,
        Some(1) => Padding::Pkcs7,
        Some(_) => stack.bad_argument(index, c"not a mode of crypt.padding"),
    }
}

fn check_md5_key<'a>(stack: Stack, index: i32) -> &'a [u8] {
    let key = stack.check_bytes(index);
    if key.len() > MAX_MD5_KEY {
        stack.bad_argument(index, c"the key is longer than 256 bytes");
    }
    key
}

/// Pushes what `decode` writes, or raises its complaint.
fn push_decoded(stack: Stack, decode: impl FnOnce(&mut Vec<u8>) -> Result<(), &'static str>) -> i32 {
    let mut outcome = Ok(());
    stack.push_with(|out| outcome = decode(out));
    outcome.map_or_else(|problem| stack.raise(format_args!("{problem}")), |()| 1)
}

fn push_xor(stack: Stack, text: &[u8], key: &[u8]) -> i32 {
    stack.push_with(|out| out.extend(text.iter().zip(key.iter().cycle()).map(|(byte, mask)| byte ^ mask)))
}

pub fn base64_encode(stack: Stack) -> i32 {
    stack.push(BASE64_STANDARD.encode(stack.check_bytes(1)))
}

pub fn base64_decode(stack: Stack) -> i32 {
    let coded = stack.check_bytes(1);
    push_decoded(stack, |out| text::base64_decode(coded, out))
}

pub fn hex_encode(stack: Stack) -> i32 {
    stack.push(hex::encode(stack.check_bytes(1)))
}

pub fn hex_decode(stack: Stack) -> i32 {
    let coded = stack.check_bytes(1);
    push_decoded(stack, |out| text::hex_decode(coded, out))
}

pub fn digest<D: Digest>(stack: Stack) -> i32 {
    let digest = D::digest(stack.check_bytes(1));
    stack.push(&digest[..])
}

pub fn md5_hex(stack: Stack) -> i32 {
    stack.push(hex::encode(Md5::digest(stack.check_bytes(1))))
}

pub fn hmac_sha1(stack: Stack) -> i32 {
    stack.push(mac::sign::<Hmac<Sha1>>(stack.check_bytes(1), stack.check_bytes(2)))
}

pub fn hmac_md5_hex(stack: Stack) -> i32 {
    let (text, key) = (stack.check_bytes(1), stack.check_bytes(2));
    stack.push(hex::encode(mac::sign::<Hmac<Md5>>(key, text)))
}

pub fn xor_repeating(stack: Stack) -> i32 {
    let (text, key) = (stack.check_bytes(1), stack.check_bytes(2));
    if key.is_empty() {
        stack.bad_argument(2, c"the key is empty");
    }
    push_xor(stack, text, key)
}

pub fn xor_equal(stack: Stack) -> i32 {
    let (text, key) = (stack.check_bytes(1), stack.check_bytes(2));
    if key.len() != text.len() {
        stack.bad_argument(2, c"the lengths must be equal");
    }
    push_xor(stack, text, key)
}

pub fn des_encrypt(stack: Stack) -> i32 {
    let (key, plain, padding) = (check_word(stack, 1), stack.check_bytes(2), check_padding(stack, 3));
    stack.push_with(|out| ciphers::des_encrypt(key, plain, padding, out))
}

pub fn des_decrypt(stack: Stack) -> i32 {
    let (key, secret, padding) = (check_word(stack, 1), stack.check_bytes(2), check_padding(stack, 3));
    push_decoded(stack, |out| ciphers::des_decrypt(key, secret, padding, out))
}

pub fn md5_encrypt(stack: Stack) -> i32 {
    let (plain, key) = (stack.check_bytes(1), check_md5_key(stack, 2));
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().to_le_bytes();
    let seed = stack.optional(3, Stack::check_bytes).unwrap_or(&now);
    if seed.len() > ciphers::MD5_BLOCK {
        stack.bad_argument(3, c"the seed is longer than 16 bytes");
    }
    stack.push_with(|out| ciphers::md5_encrypt(key, seed, plain, out))
}

pub fn md5_decrypt(stack: Stack) -> i32 {
    let (secret, key) = (stack.check_bytes(1), check_md5_key(stack, 2));
    push_decoded(stack, |out| ciphers::md5_decrypt(key, secret, out))
}

pub fn random_key(stack: Stack) -> i32 {
    stack.push(&u64::from_le_bytes(sources::random(stack)).max(1).to_le_bytes()[..])
}

pub fn public_key(stack: Stack) -> i32 {
    stack.push(&handshake::power(handshake::GENERATOR, check_nonzero_word(stack, 1))[..])
}

pub fn shared_secret(stack: Stack) -> i32 {
    stack.push(&handshake::power(check_nonzero_word(stack, 1), check_nonzero_word(stack, 2))[..])
}

pub fn hash_key(stack: Stack) -> i32 {
    stack.push(&handshake::hash_key(stack.check_bytes(1))[..])
}

pub fn hmac64(stack: Stack) -> i32 {
    stack.push(&handshake::hmac64(check_word(stack, 1), check_word(stack, 2))[..])
}

pub fn hmac64_md5(stack: Stack) -> i32 {
    stack.push(&handshake::hmac64_md5(check_word(stack, 1), check_word(stack, 2))[..])
}

pub fn hmac_hash(stack: Stack) -> i32 {
    let (key, text) = (check_word(stack, 1), stack.check_bytes(2));
    stack.push(&handshake::hmac64(handshake::hash_key(text), key)[..])
}
