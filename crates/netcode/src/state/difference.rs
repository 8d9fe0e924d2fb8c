//! Finds where two states differ, and shows it in text that is safe in a log or a terminal.

use std::fmt::{self, Write};

use super::{Key, Value};

/// The most differences that are listed.
pub const MAX_DIFFERENCES: usize = 32;
const MAX_SHOWN_BYTES: usize = 40;

/// One place at which two states differ. It displays as a line of ASCII, such as `state.units[3].hp: 100 ~= 90`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// Such as `state.units[3].hp`, with strange keys escaped.
    pub path: String,
    /// What the first state has there, or nil.
    pub left: Value,
    /// What the second state has there, or nil.
    pub right: Value,
}

/// The first [`MAX_DIFFERENCES`] places at which two states differ, in the order of their keys.
pub fn differences(left: &Value, right: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    compare(left, right, &mut Vec::new(), &mut found);
    found
}

fn compare<'a>(left: &'a Value, right: &'a Value, path: &mut Vec<&'a Key>, found: &mut Vec<Difference>) {
    let (Value::Table(left), Value::Table(right)) = (left, right) else {
        if left != right {
            found.push(Difference { path: path_of(path), left: left.clone(), right: right.clone() });
        }
        return;
    };
    let (mut left, mut right) = (left.iter().peekable(), right.iter().peekable());
    while found.len() < MAX_DIFFERENCES {
        let Some(key) = left.peek().into_iter().chain(right.peek()).map(|(key, _)| *key).min() else { return };
        let [a, b] = [&mut left, &mut right]
            .map(|side| side.next_if(|(other, _)| *other == key).map_or(&Value::Nil, |(_, value)| value));
        path.push(key);
        compare(a, b, path, found);
        path.pop();
    }
}

pub(super) fn path_of(keys: &[&Key]) -> String {
    let step = |key: &&Key| match key {
        Key::Boolean(key) => format!("[{key}]"),
        Key::Integer(key) => format!("[{key}]"),
        Key::String(key) if is_name(key) => format!(".{}", String::from_utf8_lossy(key)),
        Key::String(key) => format!("[{}]", Quoted(key)),
    };
    format!("state{}", keys.iter().map(step).collect::<String>())
}

fn is_name(key: &[u8]) -> bool {
    key.len() <= MAX_SHOWN_BYTES
        && key.first().is_some_and(|first| !first.is_ascii_digit())
        && key.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

struct Quoted<'a>(&'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for &byte in self.0.iter().take(MAX_SHOWN_BYTES) {
            match byte {
                b'"' | b'\\' => write!(f, "\\{}", char::from(byte))?,
                b' '..=b'~' => f.write_char(byte.into())?,
                _ => write!(f, "\\x{byte:02x}")?,
            }
        }
        f.write_char('"')?;
        if self.0.len() > MAX_SHOWN_BYTES { write!(f, "... ({} bytes)", self.0.len()) } else { Ok(()) }
    }
}

/// One short line of ASCII, whatever the value holds.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nil => f.write_str("nil"),
            Self::Boolean(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::String(text) => Quoted(text).fmt(f),
            Self::Table(_) => f.write_str("a table"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} ~= {}", self.path, self.left, self.right)
    }
}
