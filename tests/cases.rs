//! Runs every Lua case of `conformance/` and `cases/` as the start service of a real node. `README.md` has the format.

mod support;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, fs};

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use regex::Regex;

use support::ports::free_port;
use support::servers::{Engine, Server};
use support::{BINARY, Folder, Process, ROOT};

/// Each starts when a case first needs it, and all cases share it.
static DATABASES: [(&str, Engine, Mutex<Option<Server>>); 4] = [
    ("redis", Engine::Redis, Mutex::new(None)),
    ("mysql", Engine::MariaDb, Mutex::new(None)),
    ("oracle_mysql", Engine::MySql, Mutex::new(None)),
    ("mongo", Engine::Mongo, Mutex::new(None)),
];

/// What `make valgrind` runs: the Lua host, packing, the C ABI, shared code and tables, and reloads.
const MEMCHECK_AREAS: [&str; 9] = [
    "cases/calls/",
    "cases/code/",
    "cases/encoding/",
    "cases/native/",
    "cases/reload/",
    "cases/shared/",
    "conformance/core/",
    "conformance/data/",
    "conformance/faults/",
];
const MEMCHECK_OPTIONS: [&str; 6] = [
    "--quiet",
    // A failure shows only the end of the output.
    "--show-error-list=yes",
    "--error-exitcode=99",
    // Or a thread that spins would keep the others from running.
    "--fair-sched=yes",
    // Suppressions name real symbols.
    "--read-inline-info=no",
    concat!("--suppressions=", env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/memcheck.supp"),
];
/// Time limits are this many times longer under memcheck.
const MEMCHECK_SLOWDOWN: u64 = 50;

fn under_memcheck() -> bool {
    env::var("VALGRIND").as_deref() == Ok("true")
}

/// Rust's own harness takes any number of filters, and `libtest_mimic` only one.
fn arguments_and_filters() -> (Arguments, Vec<String>) {
    const WITH_VALUE: [&str; 6] = ["--color", "--format", "--logfile", "--skip", "--test-threads", "-Z"];
    let (mut options, mut filters, mut is_value) = (Vec::new(), Vec::new(), true);
    for word in env::args() {
        let is_option = std::mem::replace(&mut is_value, WITH_VALUE.contains(&word.as_str())) || word.starts_with('-');
        if is_option { &mut options } else { &mut filters }.push(word);
    }
    (Arguments::from_iter(options), filters)
}

fn main() {
    let areas =
        ["conformance", "cases"].into_iter().flat_map(|suite| entries(&Path::new(ROOT).join("tests").join(suite)));
    let cases = areas.flat_map(|area| entries(&area)).filter_map(Case::read).filter(Case::is_wanted);
    let trial = |case: Case| {
        let is_heavy = case.headers("heavy").next().is_some();
        Trial::ignorable_test(case.name(), move || case.run()).with_ignored_flag(is_heavy)
    };
    let (arguments, filters) = arguments_and_filters();
    let is_named = |case: &Case| filters.is_empty() || filters.iter().any(|filter| case.name().contains(filter));
    let conclusion = libtest_mimic::run(&arguments, cases.filter(is_named).map(trial).collect());
    for (.., server) in &DATABASES {
        server.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
    conclusion.exit();
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

struct Case {
    path: PathBuf,
    text: String,
}

impl Case {
    fn read(path: PathBuf) -> Option<Case> {
        let case = Case { text: String::from_utf8_lossy(&fs::read(&path).ok()?).into_owned(), path };
        let is_case = case.headers("case").next().is_some();
        is_case.then_some(case)
    }

    fn name(&self) -> String {
        self.path.strip_prefix(Path::new(ROOT).join("tests")).unwrap().with_extension("").display().to_string()
    }

    fn headers(&self, key: &str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(move |line| line.strip_prefix("-- ")?.strip_prefix(key)?.strip_prefix(": "))
    }

    fn is_planted(&self) -> bool {
        self.headers("planted").next().is_some()
    }

    fn is_wanted(&self) -> bool {
        if under_memcheck() {
            MEMCHECK_AREAS.iter().any(|area| self.name().starts_with(area))
        } else {
            !self.is_planted()
        }
    }

    fn run(&self) -> Result<Completion, Failed> {
        let mut settings = String::new();
        for need in self.headers("needs") {
            let Some(setting) = provide(need) else {
                support::skip(&self.name(), need);
                return Ok(Completion::ignored_with(format!("needs {need}")));
            };
            settings += &setting;
        }
        let mut variants: Vec<_> = self.headers("variant").collect();
        if variants.is_empty() {
            variants.push("");
        }
        for variant in variants {
            self.run_with(&format!("{settings}\n{variant}")).map_err(|problem| format!("{variant}\n{problem}"))?;
        }
        Ok(Completion::Completed)
    }

    fn run_with(&self, settings: &str) -> Result<(), String> {
        let scratch = Folder::new();
        let slowdown = if under_memcheck() { MEMCHECK_SLOWDOWN } else { 1 };
        let config = format!("slowdown = {slowdown}\n{}{settings}", self.config(scratch.path()));
        let scratch = scratch.with("config.lua", config);
        let seconds = slowdown * self.headers("timeout").next().map_or(15, |seconds| seconds.parse::<u64>().unwrap());
        let mut node = match under_memcheck() {
            true => {
                Process::spawn(Command::new("valgrind").args(MEMCHECK_OPTIONS).arg(BINARY).current_dir(scratch.path()))
            }
            false => scratch.start(),
        };
        let ended = node.wait_at_most(Duration::from_secs(seconds));
        // memcheck's last line would match a case's `nolog: error`.
        let output = node.output().replace("ERROR SUMMARY: 0 errors", "");
        let matches = |pattern: &&str| Regex::new(pattern).unwrap().is_match(&output);
        let problem = match ended {
            None => format!("no exit in {seconds} s"),
            Some(ended) if ended.status.code() != Some(if self.is_planted() { 99 } else { 0 }) => {
                format!("it ended with {}", ended.status)
            }
            _ if !output.contains("CASE PASSED") => "it did not pass".to_owned(),
            _ if output.contains("internal error in Skyloom") => "the host panicked".to_owned(),
            _ => match (self.headers("log").find(|pattern| !matches(pattern)), self.headers("nolog").find(matches)) {
                (Some(pattern), _) => format!("the log lacks /{pattern}/"),
                (_, Some(pattern)) => format!("the log has /{pattern}/"),
                (None, None) => return Ok(()),
            },
        };
        let tail: Vec<_> = output.lines().rev().take(60).collect();
        Err(tail.into_iter().rev().fold(problem, |report, line| report + "\n" + line))
    }

    fn config(&self, scratch: &Path) -> String {
        let (area, start) = (self.path.parent().unwrap().display(), self.path.file_stem().unwrap().display());
        let helpers =
            ["lib", "faults", "net", "db"].map(|folder| format!("{ROOT}/tests/conformance/{folder}/?.lua")).join(";");
        let mut config = format!(
            "thread = 4\nharbor = 0\nstart = [[{start}]]\nscratch = [[{}]]\ncasedir = [[{area}]]\n\
             luaservice = [[{area}/?.lua]]\nsnax = [[{area}/snax/?.lua]]\nlua_path = [[{area}/?.lua;{helpers}]]\n",
            scratch.display()
        );
        (1..=4).for_each(|number| writeln!(config, "port{number} = {}", free_port()).unwrap());
        self.headers("config").fold(config, |config, line| config + line + "\n")
    }
}

/// The config lines for what a case needs, or nothing if this machine lacks it.
fn provide(need: &str) -> Option<String> {
    if need == "native libraries" {
        return Some(format!("cpath = [[{0}/lib?.so]]\nlua_cpath = cpath\n", support::native_libraries().display()));
    }
    // Debian's packages of Lua C modules.
    if let Some(module) = need.strip_prefix("lua-") {
        let folder = format!("/usr/lib/{}-linux-gnu/lua/5.4", env::consts::ARCH);
        return Path::new(&folder)
            .join(format!("{module}.so"))
            .exists()
            .then(|| format!("lua_cpath = [[{folder}/?.so]]\n"));
    }
    if let Some((_, engine, server)) = DATABASES.iter().find(|(name, ..)| *name == need) {
        let mut server = server.lock().unwrap();
        if server.is_none() {
            *server = Server::start(*engine);
        }
        return Some(format!("{need}_port = {}\n", server.as_ref()?.port));
    }
    support::is_installed(need).then(String::new)
}
