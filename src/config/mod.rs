//! From a config file to what the node starts with. Every mistake is reported with its file and line.

mod script;

use std::cell::RefCell;
use std::ffi::OsString;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use skyloom_kernel::{Env, Settings};
use skyloom_lua::Files;

use crate::{builtin, control};
pub use script::{Assignment, Assignments, explain};

pub const DEFAULT_PATH: &str = "config.lua";
const MAX_THREADS: u64 = 1024;
const A_DAY_MS: u64 = 86_400_000;

pub struct Config {
    pub settings: Settings,
    pub env: Env,
    pub files: Files,
    pub strict_reply: bool,
    pub pid_file: Option<PathBuf>,
    pub control_socket: control::Setting,
    /// The command lines of the first two services.
    pub logger: Vec<u8>,
    pub bootstrap: Vec<u8>,
    pub assignments: Assignments,
    /// What is likely to be a slip, but starts on Skynet.
    pub doubts: Vec<Mistake>,
}

/// The error has a line for each mistake.
pub fn load(path: &Path) -> Result<Config, String> {
    load_edited(path, |_| {})
}

/// As [`load`], with the keys as `edit` leaves them.
pub fn load_edited(path: &Path, edit: impl FnOnce(&mut Assignments)) -> Result<Config, String> {
    let (mut assignments, doubts) = script::run(path)?;
    edit(&mut assignments);
    let (config, mistakes) = interpret(assignments, doubts);
    let lines: Vec<_> = mistakes.iter().map(|Mistake { place, problem }| format!("{place}: {problem}")).collect();
    if lines.is_empty() { Ok(config) } else { Err(lines.join("\n")) }
}

/// A key whose value cannot be used.
pub struct Mistake {
    pub place: String,
    pub problem: String,
}

/// Fails only if the config does not run. A key with a mistake counts as unset.
pub fn read(path: &Path) -> Result<(Config, Vec<Mistake>), String> {
    let (assignments, doubts) = script::run(path)?;
    Ok(interpret(assignments, doubts))
}

fn interpret(assignments: Assignments, doubts: Vec<Mistake>) -> (Config, Vec<Mistake>) {
    let mut keys = Keys { assignments, mistakes: RefCell::default() };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let settings = Settings {
        threads: keys.integer("thread", 1..=MAX_THREADS).map_or(cores, |threads| threads as usize),
        harbor: keys.harbor(),
        profile: keys.text("profile").is_none_or(|profile| profile == b"true"),
        endless_warn: Duration::from_millis(keys.integer("endless_warn_ms", 1..=A_DAY_MS).unwrap_or(5000)),
        socket_queue_bytes: (keys.integer("socket_queue_mb", 1..=1 << 20).unwrap_or(256) as usize) << 20,
        endless_kill: keys.integer("endless_kill_ms", 0..=A_DAY_MS).filter(|&ms| ms > 0).map(Duration::from_millis),
        virtual_time: false,
    };
    // `skyloom_stop` reads it, too late for a mistake to be mended.
    keys.integer("stop_ms", 10..=A_DAY_MS);
    for key in ["start", "bootstrap", "logservice", "daemon"] {
        if keys.text(key).is_some_and(|text| text.trim_ascii().is_empty()) {
            keys.refuse(key, format_args!("{key} is empty"));
            keys.assignments.remove(key.as_bytes());
        }
    }

    let env = Env::default();
    keys.assignments.iter().for_each(|(key, assignment)| _ = env.set(key, &assignment.text));
    for (key, default) in [
        ("thread", settings.threads.to_string().as_str()),
        ("harbor", settings.harbor.to_string().as_str()),
        ("bootstrap", "snlua bootstrap"),
        ("cpath", "./cservice/?.so"),
        ("logservice", "logger"),
        ("profile", "true"),
        ("standalone", "true"),
    ] {
        env.set(key, default);
    }
    let mut files = Files::new(builtin::FILES, &env);
    if let Err(problem) = files.prefer_disk(keys.text("prefer_disk").unwrap_or_default()) {
        keys.refuse("prefer_disk", format_args!("prefer_disk: {problem}"));
    }
    let config = Config {
        strict_reply: keys.boolean("strict_reply").unwrap_or(true),
        pid_file: env.get("daemon").map(|path| OsString::from_vec(path).into()),
        control_socket: keys.control_socket(),
        bootstrap: env.get("bootstrap").unwrap_or_default(),
        logger: [env.get("logservice"), env.get("logger")].into_iter().flatten().collect::<Vec<_>>().join(&b' '),
        assignments: keys.assignments,
        doubts,
        files,
        settings,
        env,
    };
    (config, keys.mistakes.into_inner())
}

struct Keys {
    assignments: Assignments,
    mistakes: RefCell<Vec<Mistake>>,
}

impl Keys {
    fn text(&self, key: &str) -> Option<&[u8]> {
        self.assignments.get(key.as_bytes()).map(|assignment| &assignment.text[..])
    }

    fn refuse(&self, key: &str, problem: impl Display) {
        let place = self.assignments[key.as_bytes()].place.clone();
        self.mistakes.borrow_mut().push(Mistake { place, problem: problem.to_string() });
    }

    /// Reads a key, if it is set, with `parse`.
    fn read<T>(&self, key: &str, expected: impl Display, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let text = self.text(key)?;
        let value = str::from_utf8(text).ok().and_then(|text| parse(text.trim()));
        if value.is_none() {
            self.refuse(key, format_args!("{key} must be {expected}, not '{}'", text.escape_ascii()));
        }
        value
    }

    fn integer(&self, key: &str, range: RangeInclusive<u64>) -> Option<u64> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        // Lua's `/` and `^` give floats, which print as "8.0".
        self.read(key, expected, |text| {
            text.strip_suffix(".0").unwrap_or(text).parse().ok().filter(|value| range.contains(value))
        })
    }

    fn boolean(&self, key: &str) -> Option<bool> {
        self.read(key, "true or false", |text| text.parse().ok())
    }

    fn control_socket(&self) -> control::Setting {
        let expected = format!("false, or a path of 1 to {} bytes", control::MAX_PATH_BYTES);
        let setting = self.read("control_socket", expected, |text| match text {
            "true" => Some(control::Setting::Default),
            "false" => Some(control::Setting::Off),
            _ => (1..=control::MAX_PATH_BYTES).contains(&text.len()).then(|| control::Setting::At(text.into())),
        });
        setting.unwrap_or(control::Setting::Default)
    }

    /// A node is alone, or is its own master, which comes to the same.
    fn harbor(&self) -> u8 {
        let has_master = self.text("master").is_some();
        let harbor = self.integer("harbor", 0..=255).unwrap_or(has_master.into());
        if harbor != 0 && has_master && self.text("standalone").is_none() {
            let problem = "Skyloom does not join another node's harbor network. Set harbor = 0, and connect nodes with skynet.cluster";
            self.refuse("master", problem);
        }
        harbor as u8
    }
}
