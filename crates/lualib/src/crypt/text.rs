//! Reading hex and base64, taking just the texts that Skynet takes. Each function fills an empty `out`.

use base64::prelude::*;

pub fn hex_decode(text: &[u8], out: &mut Vec<u8>) -> Result<(), &'static str> {
    if !text.iter().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f')) {
        return Err("invalid hex text: the digits are 0 to 9 and a to f, in lower case");
    }
    out.resize(text.len() / 2, 0);
    hex::decode_to_slice(text, out).map_err(|_| "invalid hex text: its length is odd")
}

/// Beyond the standard, foreign characters are passed over, any group may be padded, and the last need not be.
pub fn base64_decode(mut text: &[u8], out: &mut Vec<u8>) -> Result<(), &'static str> {
    if BASE64_STANDARD.decode_vec(text, out).is_ok() {
        return Ok(());
    }
    out.clear();
    while !text.is_empty() {
        let (mut group, mut filled) = ([b'='; 4], 0);
        while filled < group.len()
            && let Some(&symbol) = text.split_off_first()
        {
            if symbol.is_ascii_alphanumeric() || b"+/=".contains(&symbol) {
                group[filled] = symbol;
                filled += 1;
            }
        }
        if filled == 0 {
            return Err("invalid base64 text: it ends in other characters, such as a line break");
        }
        BASE64_STANDARD.decode_vec(group, out).map_err(|_| "invalid base64 text: a group is cut or badly padded")?;
    }
    Ok(())
}
