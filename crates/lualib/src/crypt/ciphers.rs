//! DES in ECB mode, and the stream cipher of the `md5` module. Each function fills an empty `out`.

use std::iter;

use des::Des;
use des::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use md5::{Digest, Md5};

use super::Word;

const DES_BLOCK: usize = 8;
pub const MD5_BLOCK: usize = 16;

#[derive(Clone, Copy)]
pub enum Padding {
    /// `80`, then zeros.
    Iso7816,
    /// n bytes of value n.
    Pkcs7,
}

impl Padding {
    fn bytes(self, count: usize) -> impl Iterator<Item = u8> {
        let (first, rest) = match self {
            Padding::Iso7816 => (0x80, 0),
            Padding::Pkcs7 => (count as u8, count as u8),
        };
        iter::once(first).chain(iter::repeat(rest)).take(count)
    }
}

pub fn des_encrypt(key: Word, plain: &[u8], padding: Padding, out: &mut Vec<u8>) {
    out.extend_from_slice(plain);
    out.extend(padding.bytes(DES_BLOCK - plain.len() % DES_BLOCK));
    let cipher = Des::new(&key.into());
    out.as_chunks_mut::<DES_BLOCK>().0.iter_mut().for_each(|block| cipher.encrypt_block(block.into()));
}

pub fn des_decrypt(key: Word, secret: &[u8], padding: Padding, out: &mut Vec<u8>) -> Result<(), &'static str> {
    if secret.is_empty() || !secret.len().is_multiple_of(DES_BLOCK) {
        return Err("DES text must be one or more blocks of 8 bytes");
    }
    out.extend_from_slice(secret);
    let cipher = Des::new(&key.into());
    out.as_chunks_mut::<DES_BLOCK>().0.iter_mut().for_each(|block| cipher.decrypt_block(block.into()));
    let count = (1..=DES_BLOCK).find(|&count| padding.bytes(count).eq(out[out.len() - count..].iter().copied()));
    out.truncate(secret.len() - count.ok_or("DES text has bad padding: the key or the padding mode is wrong")?);
    Ok(())
}

/// Appends a block, masked by the key and by the secret block (or the seed) before it.
fn mask_block(key: &[u8], previous: &[u8], block: &[u8], out: &mut Vec<u8>) {
    let zeros = &[0; MD5_BLOCK][previous.len()..];
    let mask = Md5::new().chain_update(previous).chain_update(zeros).chain_update(key).finalize();
    out.extend(block.iter().zip(mask).map(|(byte, mask)| byte ^ mask));
}

/// The seed is no longer than a block.
pub fn md5_encrypt(key: &[u8], seed: &[u8], plain: &[u8], out: &mut Vec<u8>) {
    out.push(seed.len() as u8);
    out.extend_from_slice(seed);
    let mut previous = [0; MD5_BLOCK];
    previous[..seed.len()].copy_from_slice(seed);
    for block in plain.chunks(MD5_BLOCK) {
        mask_block(key, &previous, block, out);
        previous[..block.len()].copy_from_slice(&out[out.len() - block.len()..]);
    }
}

pub fn md5_decrypt(key: &[u8], text: &[u8], out: &mut Vec<u8>) -> Result<(), &'static str> {
    let (seed, secret) = text
        .split_first()
        .and_then(|(&size, rest)| rest.split_at_checked(size.into()))
        .filter(|(seed, _)| seed.len() <= MD5_BLOCK)
        .ok_or("not a text from md5.crypt: the length of its seed is wrong")?;
    let blocks = secret.chunks(MD5_BLOCK);
    for (previous, block) in iter::once(seed).chain(blocks.clone()).zip(blocks) {
        mask_block(key, previous, block, out);
    }
    Ok(())
}
