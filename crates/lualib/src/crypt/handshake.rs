//! The arithmetic of Skynet's login handshake. None of it is a standard algorithm, so no crate has it.

use std::array;

use md5::{Digest, Md5};

use super::Word;

/// The largest prime of 64 bits.
const MODULUS: u128 = (1 << 64) - 59;
pub const GENERATOR: Word = 5u64.to_le_bytes();
const MD5_INITIAL_STATE: [u32; 4] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];

fn join(low: u32, high: u32) -> Word {
    (u64::from(high) << 32 | u64::from(low)).to_le_bytes()
}

/// Diffie-Hellman's modular power.
pub fn power(base: Word, exponent: Word) -> Word {
    let (base, exponent) = (u128::from(u64::from_le_bytes(base)), u64::from_le_bytes(exponent));
    let result = (0..u64::BITS).rev().fold(1, |result, bit| {
        let factor = if exponent >> bit & 1 == 1 { base } else { 1 };
        result * result % MODULUS * factor % MODULUS
    });
    (result as u64).to_le_bytes()
}

/// The DJB hash, then the JS hash.
pub fn hash_key(text: &[u8]) -> Word {
    let (djb, js) = text.iter().map(|&byte| u32::from(byte)).fold((5381u32, 1_315_423_911u32), |(djb, js), byte| {
        (djb.wrapping_mul(33).wrapping_add(byte), js ^ (js << 5).wrapping_add(byte).wrapping_add(js >> 2))
    });
    join(djb, js)
}

/// Not an HMAC: MD5's rounds over one block, without the addition that closes them.
pub fn hmac64(x: Word, y: Word) -> Word {
    let swapped = [x, y].map(|word| u64::from_le_bytes(word).rotate_left(32).to_le_bytes());
    let mut state = MD5_INITIAL_STATE;
    md5::block_api::compress(&mut state, &[array::from_fn(|at| swapped.as_flattened()[at % 16])]);
    let [a, b, c, d] = array::from_fn(|at| state[at].wrapping_sub(MD5_INITIAL_STATE[at]));
    join(c ^ d, a ^ b)
}

pub fn hmac64_md5(x: Word, y: Word) -> Word {
    let digest = Md5::digest([x, y, x, y, x, y].as_flattened());
    array::from_fn(|at| digest[at] ^ digest[at + 8])
}
