//! The client's sums in SCRAM (RFC 5802 and 7677), as MongoDB's specification for drivers amends them.

use std::ops::RangeInclusive;

use base64::prelude::*;
use hmac::Hmac;
use md5::Md5;
use pbkdf2::pbkdf2_hmac_array;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use crate::mac;

/// Fewer would make a recorded login cheap to guess from, and more would let a server hold a worker.
pub const ROUNDS: RangeInclusive<u32> = 4096..=1_000_000;
const MAX_CHALLENGE_SIZE: usize = 4096;

/// The server's first message.
#[derive(Debug, PartialEq)]
pub struct Challenge<'a> {
    pub nonce: &'a [u8],
    /// In base 64.
    pub salt: &'a [u8],
    pub rounds: u32,
}

impl<'a> Challenge<'a> {
    pub fn read(message: &'a [u8], own_nonce: &[u8]) -> Result<Challenge<'a>, &'static str> {
        const MALFORMED: &str = "the server's challenge is malformed";
        if message.len() > MAX_CHALLENGE_SIZE {
            return Err("the server's challenge is longer than 4 KiB");
        }
        let mut parts = message.split(|&byte| byte == b',');
        let mut part = |name: &[u8]| parts.next().and_then(|part| part.strip_prefix(name)).ok_or(MALFORMED);
        let (nonce, salt, rounds) = (part(b"r=")?, part(b"s=")?, part(b"i=")?);
        if nonce.strip_prefix(own_nonce).is_none_or(<[u8]>::is_empty) {
            return Err("the server's nonce does not extend the client's");
        }
        let rounds = str::from_utf8(rounds).ok().and_then(|digits| digits.parse().ok()).ok_or(MALFORMED)?;
        if !ROUNDS.contains(&rounds) {
            return Err("the server's iteration count is not from 4,096 to 1,000,000");
        }
        Ok(Challenge { nonce, salt, rounds })
    }
}

#[derive(Clone, Copy)]
pub enum Mechanism {
    Sha1,
    Sha256,
}

impl Mechanism {
    /// `salt` is in base 64.
    pub fn salt_password(
        self,
        user: &[u8],
        password: &[u8],
        salt: &[u8],
        rounds: u32,
    ) -> Result<Vec<u8>, &'static str> {
        let salt = BASE64_STANDARD.decode(salt).map_err(|_| "the server's salt is not base 64")?;
        Ok(match self {
            Mechanism::Sha1 => {
                let digest = hex::encode(Md5::digest([user, b":mongo:", password].concat()));
                pbkdf2_hmac_array::<Sha1, 20>(digest.as_bytes(), &salt, rounds).to_vec()
            }
            Mechanism::Sha256 => {
                let prepared = str::from_utf8(password).ok().and_then(|text| stringprep::saslprep(text).ok());
                let prepared = prepared.ok_or("the password has characters that SCRAM-SHA-256 forbids")?;
                pbkdf2_hmac_array::<Sha256, 32>(prepared.as_bytes(), &salt, rounds).to_vec()
            }
        })
    }

    /// In base 64.
    pub fn client_proof(self, salted_password: &[u8], conversation: &[u8]) -> String {
        let key = self.sign(salted_password, b"Client Key");
        let stored_key = match self {
            Mechanism::Sha1 => Sha1::digest(&key).to_vec(),
            Mechanism::Sha256 => Sha256::digest(&key).to_vec(),
        };
        let signature = self.sign(&stored_key, conversation);
        BASE64_STANDARD.encode(key.iter().zip(signature).map(|(key, mask)| key ^ mask).collect::<Vec<_>>())
    }

    /// In base 64.
    pub fn server_proof(self, salted_password: &[u8], conversation: &[u8]) -> String {
        BASE64_STANDARD.encode(self.sign(&self.sign(salted_password, b"Server Key"), conversation))
    }

    fn sign(self, key: &[u8], text: &[u8]) -> Vec<u8> {
        match self {
            Mechanism::Sha1 => mac::sign::<Hmac<Sha1>>(key, text),
            Mechanism::Sha256 => mac::sign::<Hmac<Sha256>>(key, text),
        }
    }
}
