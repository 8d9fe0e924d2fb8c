//! `skynet.crypt` and `md5`. Shipped game clients compute the same things, so every result matches Skynet's.

mod ciphers;
mod handshake;
mod lua;
mod text;

use skyloom_lua::{Library, entry};

pub static LIBRARIES: &[&Library] = &[&CRYPT, &MD5];

/// A key, a challenge or a secret. Where it is a number, it is little-endian.
type Word = [u8; 8];

static CRYPT: Library = Library {
    name: c"skyloom.private.crypt",
    functions: &[
        (c"base64encode", entry(lua::base64_encode)),
        (c"base64decode", entry(lua::base64_decode)),
        (c"hexencode", entry(lua::hex_encode)),
        (c"hexdecode", entry(lua::hex_decode)),
        (c"sha1", entry(lua::digest::<sha1::Sha1>)),
        (c"hmac_sha1", entry(lua::hmac_sha1)),
        (c"xor_str", entry(lua::xor_repeating)),
        (c"desencode", entry(lua::des_encrypt)),
        (c"desdecode", entry(lua::des_decrypt)),
        (c"randomkey", entry(lua::random_key)),
        (c"dhexchange", entry(lua::public_key)),
        (c"dhsecret", entry(lua::shared_secret)),
        (c"hashkey", entry(lua::hash_key)),
        (c"hmac64", entry(lua::hmac64)),
        (c"hmac64_md5", entry(lua::hmac64_md5)),
        (c"hmac_hash", entry(lua::hmac_hash)),
    ],
};

static MD5: Library = Library {
    name: c"md5.core",
    functions: &[
        (c"sum", entry(lua::digest::<md5::Md5>)),
        (c"sumhexa", entry(lua::md5_hex)),
        (c"hmacmd5", entry(lua::hmac_md5_hex)),
        (c"exor", entry(lua::xor_equal)),
        (c"crypt", entry(lua::md5_encrypt)),
        (c"decrypt", entry(lua::md5_decrypt)),
    ],
};

#[cfg(test)]
mod tests {
    use base64::prelude::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::ciphers::{self, Padding};
    use super::{Word, handshake, text};

    fn written(write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut out = Vec::new();
        write(&mut out);
        out
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..ProptestConfig::default() })]

        #[test]
        fn des_round_trips(key: Word, plain: Vec<u8>, counted: bool) {
            let padding = if counted { Padding::Pkcs7 } else { Padding::Iso7816 };
            let secret = written(|out| ciphers::des_encrypt(key, &plain, padding, out));
            let mut back = Vec::new();
            prop_assert_eq!(ciphers::des_decrypt(key, &secret, padding, &mut back), Ok(()));
            prop_assert_eq!(back, plain);
        }

        #[test]
        fn the_md5_cipher_round_trips(key: Vec<u8>, plain: Vec<u8>, seed in vec(any::<u8>(), 0..=16)) {
            let secret = written(|out| ciphers::md5_encrypt(&key, &seed, &plain, out));
            let mut back = Vec::new();
            prop_assert_eq!(ciphers::md5_decrypt(&key, &secret, &mut back), Ok(()));
            prop_assert_eq!(back, plain);
        }

        #[test]
        fn base64_may_be_joined_and_broken_into_lines(parts: Vec<Vec<u8>>) {
            let joined: String = parts.iter().map(|part| BASE64_STANDARD.encode(part)).collect();
            let lines = joined.as_bytes().chunks(19).collect::<Vec<_>>().join(&b'\n');
            let mut back = Vec::new();
            prop_assert_eq!(text::base64_decode(&lines, &mut back), Ok(()));
            prop_assert_eq!(back, parts.concat());
        }

        #[test]
        fn both_sides_reach_one_secret(ours: Word, theirs: Word) {
            let secret = |own, other| handshake::power(handshake::power(handshake::GENERATOR, other), own);
            prop_assert_eq!(secret(ours, theirs), secret(theirs, ours));
        }
    }
}
