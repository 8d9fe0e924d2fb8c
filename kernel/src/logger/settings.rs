//! The config keys of the log. A game written for Skynet may have keys of the same names for its own ends, so a value
//! that makes no sense here is reported and passed over, and never stops the node.

use std::ops::RangeInclusive;

use crate::Env;

const JSON_LINES: &str = "log_json_lines";

/// How the log is written.
pub struct LogSettings {
    pub(crate) is_json: bool,
    pub(crate) rotation: Option<Rotation>,
    /// The keys that were passed over, and why.
    pub ignored: Vec<(&'static str, String)>,
}

#[derive(Clone, Copy)]
pub struct Rotation {
    pub bytes: u64,
    pub kept_files: u64,
}

impl LogSettings {
    /// Reads them from the config's values.
    pub fn read(env: &Env) -> LogSettings {
        let mut ignored = Vec::new();
        let mut read = |key: &'static str, expected: &str, parse: &dyn Fn(&str) -> Option<u64>| {
            let text = env.get(key)?;
            let value = str::from_utf8(&text).ok().and_then(|text| parse(text.trim()));
            if value.is_none() {
                ignored.push((key, format!("{key} is ignored, since '{}' is not {expected}", text.escape_ascii())));
            }
            value
        };
        let is_json = read(JSON_LINES, "true or false", &|text| text.parse::<bool>().ok().map(u64::from)) == Some(1);
        let mut whole = |key, range: RangeInclusive<u64>| {
            let expected = format!("a whole number from {} to {}", range.start(), range.end());
            read(key, &expected, &|text| {
                text.strip_suffix(".0").unwrap_or(text).parse().ok().filter(|n| range.contains(n))
            })
        };
        let kept_files = whole("log_rotate_keep", 1..=1000).unwrap_or(5);
        let rotation = whole("log_rotate_mb", 1..=1 << 20).map(|mb| Rotation { bytes: mb << 20, kept_files });
        LogSettings { is_json, rotation, ignored }
    }
}
