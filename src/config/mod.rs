//! From a config file to what the node starts with. Every mistake is reported with its file and line.

mod script;

use std::ffi::OsString;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use skyloom_kernel::{Env, Settings};
use skyloom_lua::{BuiltinFiles, Files};

use script::Assignments;

const MAX_THREADS: u64 = 1024;
const A_DAY_MS: u64 = 86_400_000;

pub struct Config {
    pub settings: Settings,
    pub env: Env,
    pub files: Files,
    pub strict_reply: bool,
    pub pid_file: Option<PathBuf>,
    /// The command lines of the first two services.
    pub logger: Vec<u8>,
    pub bootstrap: Vec<u8>,
}

pub fn load(path: &Path, builtin: BuiltinFiles) -> Result<Config, String> {
    let keys = Keys(script::run(path)?);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let settings = Settings {
        threads: keys.integer("thread", 1..=MAX_THREADS)?.map_or(cores, |threads| threads as usize),
        harbor: keys.harbor()?,
        profile: keys.text("profile").is_none_or(|profile| profile == b"true"),
        endless_warn: Duration::from_millis(keys.integer("endless_warn_ms", 1..=A_DAY_MS)?.unwrap_or(5000)),
        socket_queue_bytes: (keys.integer("socket_queue_mb", 1..=1 << 20)?.unwrap_or(256) as usize) << 20,
        endless_kill: keys.integer("endless_kill_ms", 0..=A_DAY_MS)?.filter(|&ms| ms > 0).map(Duration::from_millis),
    };
    for key in ["start", "bootstrap", "logservice", "daemon"] {
        if keys.text(key).is_some_and(|text| text.trim_ascii().is_empty()) {
            return Err(keys.mistake(key, format_args!("{key} is empty")));
        }
    }

    let env = Env::default();
    keys.0.iter().for_each(|(key, assignment)| _ = env.set(key, &assignment.text));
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
    let logger = [env.get("logservice"), env.get("logger")].into_iter().flatten().collect::<Vec<_>>().join(&b' ');
    Ok(Config {
        files: Files::new(builtin, &env)
            .map_err(|problem| keys.mistake("prefer_disk", format_args!("prefer_disk: {problem}")))?,
        strict_reply: keys.boolean("strict_reply")?.unwrap_or(true),
        pid_file: env.get("daemon").map(|path| OsString::from_vec(path).into()),
        bootstrap: env.get("bootstrap").unwrap_or_default(),
        logger,
        settings,
        env,
    })
}

struct Keys(Assignments);

impl Keys {
    fn text(&self, key: &str) -> Option<&[u8]> {
        self.0.get(key.as_bytes()).map(|assignment| &assignment.text[..])
    }

    fn mistake(&self, key: &str, problem: impl Display) -> String {
        format!("{}: {problem}", self.0[key.as_bytes()].place)
    }

    /// Reads a key, if it is set, with `parse`.
    fn read<T>(
        &self,
        key: &str,
        expected: impl Display,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let read = |text| {
            let value = str::from_utf8(text).ok().and_then(|text| parse(text.trim()));
            value.ok_or_else(|| {
                self.mistake(key, format_args!("{key} must be {expected}, not '{}'", text.escape_ascii()))
            })
        };
        self.text(key).map(read).transpose()
    }

    fn integer(&self, key: &str, range: RangeInclusive<u64>) -> Result<Option<u64>, String> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        // Lua's `/` and `^` give floats, which print as "8.0".
        self.read(key, expected, |text| {
            text.strip_suffix(".0").unwrap_or(text).parse().ok().filter(|value| range.contains(value))
        })
    }

    fn boolean(&self, key: &str) -> Result<Option<bool>, String> {
        self.read(key, "true or false", |text| text.parse().ok())
    }

    /// A node is alone, or is its own master, which comes to the same.
    fn harbor(&self) -> Result<u8, String> {
        let has_master = self.text("master").is_some();
        let harbor = self.integer("harbor", 0..=255)?.unwrap_or(has_master.into());
        if harbor != 0 && has_master && self.text("standalone").is_none() {
            let problem = "Skyloom does not join another node's harbor network. Set harbor = 0, and connect nodes with skynet.cluster";
            return Err(self.mistake("master", problem));
        }
        Ok(harbor as u8)
    }
}
