//! How the commands print.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

/// Prints a line about work that is done whether or not anybody reads of it.
pub fn say(line: impl Display) {
    _ = writeln!(io::stdout(), "{line}");
}

/// Judges the printing of a report that is itself the work. A reader who has seen enough, as `head` has, is no failure.
pub fn confirm_printed(written: io::Result<()>) -> Result<(), String> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot print the report: {error}")),
        _ => Ok(()),
    }
}

/// One line of a game's text, with whatever could steer a terminal or reorder the line written as an escape.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => shown.push_str("  "),
            '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                shown.extend(character.escape_default());
            }
            _ => shown.push(character),
        }
    }
    shown
}
