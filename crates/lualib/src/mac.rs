//! HMAC, for `skynet.crypt`, the cluster's handshake and MongoDB's login.

use hmac::{KeyInit, Mac};

pub fn sign<M: Mac + KeyInit>(key: &[u8], text: &[u8]) -> Vec<u8> {
    M::new_from_slice(key).expect("an HMAC takes a key of any size").chain_update(text).finalize().into_bytes().to_vec()
}
