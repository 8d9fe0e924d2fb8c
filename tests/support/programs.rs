//! Other programs that tests need, and skipping aloud without them.

use std::io::{self, Write};
use std::path::PathBuf;
use std::{env, thread};

/// Each file of that name on the `PATH`.
pub fn copies_of(program: &str) -> Vec<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&folders).map(|folder| folder.join(program)).filter(|path| path.is_file()).collect()
}

pub fn is_installed(program: &str) -> bool {
    !copies_of(program).is_empty()
}

/// Says that the running test is skipped if one of these is missing.
pub fn is_skipped_without(programs: &[&str]) -> bool {
    let missing = programs.iter().find(|program| !is_installed(program));
    missing.inspect(|program| skip(thread::current().name().unwrap_or("a test"), program)).is_some()
}

/// Under `CI=true` it fails the test.
pub fn skip(test: &str, missing: &str) {
    assert!(env::var("CI").as_deref() != Ok("true"), "{test} needs {missing}, and CI may not skip it");
    say_skipped(test, missing);
}

/// It goes past the harness's capture of output.
pub fn say_skipped(test: &str, missing: &str) {
    io::stderr().write_all(format!("SKIPPED {test}: it needs {missing}\n").as_bytes()).unwrap();
}
