//! What frames are called.
//!
//! Lua names a function after the variable that its caller used, so all the handlers of a service would be `f`. The
//! line that defines it has the name that its author gave it. That line is read from the file as it is now.

use std::borrow::Cow;
use std::collections::HashMap;
use std::{env, fs};

use crate::builtin;
use crate::terminal::printable;

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_BYTES_READ: u64 = 64 << 20;
const MAX_NAME_BYTES: usize = 200;

#[derive(Default)]
pub struct Sources {
    files: HashMap<String, Option<Cow<'static, str>>>,
    bytes_read: u64,
}

impl Sources {
    /// The name of the function that is defined at a line, if the line makes it plain.
    pub fn name_at(&mut self, file: &str, line: u32) -> Option<String> {
        let text = self.files.entry(file.into()).or_insert_with(|| read(file, &mut self.bytes_read)).as_ref()?;
        defined_name(text.lines().nth(line as usize - 1)?).map(String::from)
    }
}

fn read(file: &str, bytes_read: &mut u64) -> Option<Cow<'static, str>> {
    if let Some(name) = file.strip_prefix("skyloom:") {
        return builtin::text(name).map(Cow::from);
    }
    *bytes_read += fs::metadata(file).ok().filter(|found| found.is_file() && found.len() <= MAX_FILE_BYTES)?.len();
    let bytes = (*bytes_read <= MAX_BYTES_READ).then(|| fs::read(file).ok())??;
    Some(String::from_utf8_lossy(&bytes).into_owned().into())
}

/// Reads `function NAME(` or `NAME = function(` at the start of a line that has no second function.
fn defined_name(line: &str) -> Option<&str> {
    let (head, _) = line.split_once('(').filter(|(_, rest)| !rest.contains("function"))?;
    let name = match head.split(['=', ' ', '\t']).filter(|word| !["", "local"].contains(word)).collect::<Vec<_>>()[..] {
        ["function", name] => name,
        [name, "function"] if head.contains('=') => name,
        _ => return None,
    };
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:".contains(&byte));
    (is_plain && name.len() <= MAX_NAME_BYTES).then_some(name)
}

/// From the node's folder, if the file is under that.
pub fn short_path(file: &str) -> &str {
    let here = env::current_dir().unwrap_or_default();
    let within = here.to_str().and_then(|here| file.strip_prefix(here)?.strip_prefix('/'));
    within.unwrap_or(file).trim_start_matches("./")
}

/// Takes out what would steer a terminal, be illegal in XML, or mean something in a line of folded stacks.
pub fn tidy(text: &str) -> String {
    let text = printable(text).replace(';', ",").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    // A line that starts with "# " is a comment.
    if text.trim().is_empty() || text.starts_with('#') { format!("'{text}'") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_64_mib_of_source_is_read() {
        let (folder, mut sources) = (tempfile::tempdir().unwrap(), Sources::default());
        let is_named = |number: &u32| {
            let path = folder.path().join(number.to_string());
            fs::write(&path, "function f()\n").unwrap();
            fs::File::options().write(true).open(&path).unwrap().set_len(MAX_FILE_BYTES).unwrap();
            sources.name_at(path.to_str().unwrap(), 1).is_some()
        };
        assert!((1..=17).filter(is_named).eq(1..=16));
    }

    #[test]
    fn only_a_plain_definition_gives_a_name() {
        for (line, name) in [
            ("function commands.buy(item)", Some("commands.buy")),
            ("  local function step (a, b) return a end", Some("step")),
            ("function Room:tick()", Some("Room:tick")),
            ("\tsell=function(item)", Some("sell")),
            ("local f = function()", Some("f")),
            ("return function()", None),
            ("skynet.start(function()", None),
            ("handlers[name] = function()", None),
            ("function outer() return function() end end", None),
            ("local total = sum(a, b)", None),
        ] {
            assert_eq!(defined_name(line), name, "{line}");
        }
    }
}
