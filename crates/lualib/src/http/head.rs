//! What `httparse` leaves to its caller: where a head ends, folded lines, and how the body is delimited.

use std::ops::Range;

use httparse::Header;
use memchr::{memchr, memchr_iter, memrchr};

use super::Fault;

const LENGTH: &str = "content-length";
const CODING: &str = "transfer-encoding";

/// The start line and the fields, up to and including the empty line.
pub struct Head<'a> {
    pub bytes: &'a [u8],
    /// Whether a line continues the one before it.
    pub folded: bool,
}

/// Finds the head at the start of `input`, if all of it has come.
pub fn find(input: &[u8], limit: usize) -> Result<Option<Head<'_>>, Fault> {
    let window = &input[..input.len().min(limit)];
    // Some clients send an extra line end after a body.
    let start = window.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
    let mut folded = false;
    for line in memchr_iter(b'\n', &window[start..]).map(|end| start + end + 1) {
        match window[line..] {
            [b'\r', b'\n', ..] => return Ok(Some(Head { bytes: &window[..line + 2], folded })),
            [b'\n', ..] => return Ok(Some(Head { bytes: &window[..line + 1], folded })),
            [b' ' | b'\t', ..] => folded = true,
            _ => {}
        }
    }
    if window.len() == limit { Err(Fault::HeadTooLarge) } else { Ok(None) }
}

/// Joins folded lines. A tab that marks the fold is dropped, as in Skynet. A fold that is not allowed stays, for
/// `httparse` to refuse.
pub fn unfold(head: &[u8], out: &mut Vec<u8>) {
    let mut is_allowed = false;
    for mut line in head.split_inclusive(|&byte| byte == b'\n') {
        if !matches!(line, [b' ' | b'\t', ..]) {
            is_allowed = may_be_continued(line);
        } else if is_allowed {
            out.pop_if(|byte| *byte == b'\n');
            out.pop_if(|byte| *byte == b'\r');
            line = line.strip_prefix(b"\t").unwrap_or(line);
        }
        out.extend_from_slice(line);
    }
}

/// Only a field's value may be, and not one that delimits the body, which a proxy in front might join differently.
fn may_be_continued(line: &[u8]) -> bool {
    let Some(name) = memchr(b':', line).map(|colon| line[..colon].trim_ascii_end()) else { return false };
    !name.contains(&b' ') && ![LENGTH, CODING].iter().any(|framing| name.eq_ignore_ascii_case(framing.as_bytes()))
}

/// Where a request's target lies in its head. Some game clients leave spaces, or text that is not UTF-8, unescaped in
/// it. Skynet serves them, and `httparse` does not.
pub fn loose_target(head: &[u8]) -> Option<Range<usize>> {
    let skipped = head.len() - head.trim_ascii_start().len();
    let line = &head[skipped..][..memchr(b'\n', &head[skipped..])?];
    let target = skipped + memchr(b' ', line)? + 1..skipped + memrchr(b' ', line)?;
    (!target.is_empty() && !head[target.clone()].iter().any(u8::is_ascii_control)).then_some(target)
}

/// Says what is wrong with a head that `httparse` refused.
pub fn blame(head: &[u8], error: httparse::Error) -> Fault {
    use httparse::Error::*;
    let line = head.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end();
    match (error, line.rsplit(|&byte| byte == b' ').next().and_then(|word| word.strip_prefix(b"HTTP/"))) {
        (TooManyHeaders, _) => Fault::HeadTooLarge,
        (HeaderName | HeaderValue, _) => Fault::Field,
        (Version, Some(version)) if version != b"1.0" && version != b"1.1" => Fault::Version,
        _ => Fault::StartLine,
    }
}

/// How the end of a body is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Unstated,
    Length(i64),
    Chunked,
}

/// Refuses whatever a proxy in front might delimit differently, since that is how requests are smuggled.
pub fn framing(fields: &[Header]) -> Result<Framing, Fault> {
    let mut framing = Framing::Unstated;
    for &Header { name, value } in fields {
        let stated = if name.eq_ignore_ascii_case(LENGTH) {
            Framing::Length(decimal(value).ok_or(Fault::Length)?)
        } else if !name.eq_ignore_ascii_case(CODING) || value.eq_ignore_ascii_case(b"identity") {
            continue;
        } else if value.eq_ignore_ascii_case(b"chunked") {
            Framing::Chunked
        } else {
            return Err(Fault::Coding);
        };
        if framing != Framing::Unstated && framing != stated {
            return Err(Fault::Length);
        }
        framing = stated;
    }
    Ok(framing)
}

/// A number too large to hold saturates, so that it fails the body's limit.
fn decimal(digits: &[u8]) -> Option<i64> {
    let append = |sum: i64, digit: &u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
    (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit)).then(|| digits.iter().fold(0, append))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn framing_of(fields: &[(&str, &str)]) -> Result<Framing, Fault> {
        framing(&fields.iter().map(|&(name, value)| Header { name, value: value.as_bytes() }).collect::<Vec<_>>())
    }

    #[test]
    fn a_body_is_delimited_in_one_way_only() {
        const LENGTH: &str = "Content-Length";
        const CODING: &str = "Transfer-Encoding";
        assert_eq!(framing_of(&[(LENGTH, "7"), (LENGTH, "07"), (CODING, "identity")]), Ok(Framing::Length(7)));
        assert_eq!(framing_of(&[(LENGTH, "18446744073709551617")]), Ok(Framing::Length(i64::MAX)));
        assert_eq!(framing_of(&[(LENGTH, "7"), (CODING, "chunked")]), Err(Fault::Length));
        assert_eq!(framing_of(&[(CODING, "gzip, chunked")]), Err(Fault::Coding));
        for length in ["", "+7", "0x7", "7, 7", "7.0"] {
            assert_eq!(framing_of(&[(LENGTH, length)]), Err(Fault::Length), "{length}");
        }
    }

    #[test]
    fn a_head_may_fill_its_limit_exactly() {
        let input = b"\r\nGET / HTTP/1.1\r\n\r\nbody";
        let size = |input, limit| find(input, limit).map(|head| head.map(|head| head.bytes.len()));
        assert_eq!(size(input, 20), Ok(Some(20)));
        assert_eq!(size(input, 19), Err(Fault::HeadTooLarge));
        assert_eq!(size(&input[..19], 20), Ok(None));
    }
}
