//! A log entry as one line, which no text in it can end or restructure.

use std::fmt::Write;

use jiff::Timestamp;

use crate::Handle;

/// An entry of `skyloom.log`, or a plain line on its way to a log in JSON.
pub struct Record<'a> {
    /// A word in lower case. A plain line has none.
    pub level: Option<&'a str>,
    /// Any bytes.
    pub message: &'a [u8],
    /// Named values.
    pub fields: &'a [Field<'a>],
}

/// A named value of a [`Record`].
pub struct Field<'a> {
    /// Any bytes.
    pub name: &'a [u8],
    /// Any bytes, unless `is_json`.
    pub value: &'a [u8],
    /// Whether the value is compact JSON, and so needs no quotes.
    pub is_json: bool,
}

impl<'a> Record<'a> {
    pub(crate) fn plain(message: &'a [u8]) -> Record<'a> {
        Record { level: None, message, fields: &[] }
    }

    pub(crate) fn to_text(&self) -> String {
        let mut line = self.level.map_or_else(String::new, |level| level.to_ascii_uppercase() + " ");
        // Without quotes, a message with `=` could pass for fields.
        word(&mut line, self.message, |c| !matches!(c, '=' | '"') && !is_treacherous(c));
        for field in self.fields {
            line.push(' ');
            word(&mut line, field.name, |c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-'));
            line.push('=');
            field.write_value(&mut line);
        }
        line
    }

    pub(crate) fn to_json(&self, time: Timestamp, source: Handle) -> String {
        let mut line = format!(r#"{{"time":"{time:.3}","service":"{source}","#);
        if let Some(level) = self.level {
            line.push_str(r#""level":"#);
            quote(&mut line, level.as_bytes());
            line.push(',');
        }
        line.push_str(r#""message":"#);
        quote(&mut line, self.message);
        for (index, field) in self.fields.iter().enumerate() {
            line.push_str(if index == 0 { r#","fields":{"# } else { "," });
            quote(&mut line, field.name);
            line.push(':');
            field.write_value(&mut line);
        }
        line + if self.fields.is_empty() { "}" } else { "}}" }
    }
}

impl Field<'_> {
    fn write_value(&self, line: &mut String) {
        if self.is_json {
            // Compact JSON has such characters only inside its strings, where an escape means the same.
            String::from_utf8_lossy(self.value).chars().for_each(|c| push_harmless(line, c));
        } else {
            quote(line, self.value);
        }
    }
}

/// Whether some reader would end a line at it, obey it, or show the line in another order.
fn is_treacherous(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn push_harmless(line: &mut String, c: char) {
    match c {
        '\n' => line.push_str(r"\n"),
        '\r' => line.push_str(r"\r"),
        '\t' => line.push_str(r"\t"),
        _ if is_treacherous(c) => _ = write!(line, r"\u{:04x}", u32::from(c)),
        _ => line.push(c),
    }
}

/// Writes a JSON string. serde_json would leave C1 controls and U+2028 as they are.
fn quote(line: &mut String, text: &[u8]) {
    line.push('"');
    for c in String::from_utf8_lossy(text).chars() {
        if matches!(c, '"' | '\\') {
            line.push('\\');
        }
        push_harmless(line, c);
    }
    line.push('"');
}

/// Writes text as it is if every character may be bare, and otherwise in quotes.
fn word(line: &mut String, text: &[u8], may_be_bare: impl Fn(char) -> bool) {
    match str::from_utf8(text) {
        Ok(text) if !text.is_empty() && text.chars().all(may_be_bare) => line.push_str(text),
        _ => quote(line, text),
    }
}
