//! `http.url`.

use memchr::memchr;
use skyloom_lua::Stack;

use super::repeated;

/// Decodes `+` and `%xx`. A stray `%` stays.
fn decode(mut text: &[u8], out: &mut Vec<u8>) {
    while let [first, rest @ ..] = text {
        let mut byte = [0];
        if *first == b'%' && rest.get(..2).is_some_and(|digits| hex::decode_to_slice(digits, &mut byte).is_ok()) {
            out.push(byte[0]);
            text = &rest[2..];
        } else {
            out.push(if *first == b'+' { b' ' } else { *first });
            text = rest;
        }
    }
}

fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr(separator, text).map(|at| (&text[..at], &text[at + 1..]))
}

pub fn parse(stack: Stack) -> i32 {
    let url = stack.check_bytes(1);
    let (path, query) = split_once(url, b'?').unwrap_or((url, b""));
    stack.push_with(|out| decode(path, out)) + stack.push(query)
}

pub fn parse_query(stack: Stack) -> i32 {
    let query = stack.check_bytes(1);
    stack.push_table(0, 0);
    let table = stack.top();
    for (key, value) in query.split(|&byte| byte == b'&').filter_map(|pair| split_once(pair, b'=')) {
        stack.push_with(|out| decode(key, out));
        repeated::add(stack, table, || stack.push_with(|out| decode(value, out)));
    }
    1
}
