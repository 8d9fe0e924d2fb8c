//! The archive, the crates and the systemd unit. `make dist-check` does the same with full builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

use crate::support::{BINARY, Folder, Process, ROOT, is_skipped_without, output_of};

fn script(name: &str) -> PathBuf {
    Path::new(ROOT).join("packaging").join(name)
}

#[test]
fn a_copy_of_the_binary_writes_tests_and_runs_both_games() {
    let installed = Folder::new();
    // By another process: a child that this one forks meanwhile would hold the file open, and it could not run.
    output_of(Command::new("cp").arg(BINARY).arg(installed.path()));
    let said = output_of(Command::new(script("try")).arg(installed.path()));
    assert_eq!(Regex::new("(?m)^ann rolls [1-6], and has [1-6].$").unwrap().find_iter(&said).count(), 2, "{said}");
}

#[test]
fn the_archive_has_the_licences_of_what_is_linked_in() {
    if is_skipped_without(&["python3"]) {
        return;
    }
    // The debug binary would take long to compress.
    let folder = Folder::new().with("binary.in", format!("#!/bin/sh\nexec '{BINARY}' \"$@\"\n"));
    output_of(Command::new("install").args(["binary.in", "binary"]).current_dir(folder.path()));
    let archive = output_of(Command::new(script("archive")).args(["binary", "."]).current_dir(folder.path()));
    output_of(Command::new("tar").args(["--strip-components=1", "-xf", archive.trim()]).current_dir(folder.path()));

    let version = output_of(Command::new(folder.path().join("skyloom")).arg("--version"));
    assert!(archive.contains(&version.trim().replace(' ', "-")), "{archive}");
    let third_party: Vec<_> = fs::read_dir(folder.path().join("third-party")).unwrap().map(Result::unwrap).collect();
    let work = |name: &str| third_party.iter().find(|entry| entry.file_name().to_string_lossy().starts_with(name));
    let of = |name: &str, file: &str| work(name).expect(name).path().join(file);
    for (path, text) in [
        (folder.path().join("LICENSE"), "The Skyloom contributors"),
        (folder.path().join("skyloom.h"), "skynet_send"),
        (folder.path().join("skyloom@.service"), "ExecStart"),
        (folder.path().join("docs/tutorial.md"), "skyloom new"),
        (of("lua", "LICENSE"), "PUC-Rio"),
        (of("inferno-", "LICENSE"), "CDDL"),
        (of("inferno-", "src/lib.rs"), "flamegraph"),
    ] {
        assert!(
            fs::read_to_string(&path).is_ok_and(|content| content.contains(text)),
            "{} lacks {text}",
            path.display()
        );
    }
    output_of(Command::new("grep").args(["-r", "Microsoft"]).arg(of("libmimalloc-sys-", "")));
    assert!(work("proptest").is_none(), "only tests use it");
}

#[test]
fn the_crate_has_every_file_that_the_binary_embeds() {
    let list = ["package", "--list", "--allow-dirty", "--offline", "--package", "skyloom"];
    let packaged = output_of(Command::new(env!("CARGO")).args(list).current_dir(ROOT));
    let embedded = ["builtin_files.rs", "template_files.rs"].map(|list| Path::new(env!("OUT_DIR")).join(list));
    let embedded = embedded.map(|list| fs::read_to_string(list).unwrap()).concat();
    let paths: Vec<_> = embedded.lines().filter_map(|line| line.split('"').nth(1)).collect();
    assert!(paths.contains(&"templates/sdk/rust/src/lib.rs"));
    for path in paths {
        assert!(packaged.lines().any(|line| line == path), "the crate lacks {path}");
    }
}

#[test]
fn systemd_accepts_the_unit() {
    if is_skipped_without(&["systemd-analyze"]) {
        return;
    }
    let unit = fs::read_to_string(script("skyloom@.service")).unwrap().replace("/usr/local/bin/skyloom", BINARY);
    let folder = Folder::new().with("skyloom@game.service", unit);
    let analyze = |arguments: &[&str]| {
        Process::spawn(Command::new("systemd-analyze").args(arguments).arg(folder.path().join("skyloom@game.service")))
            .wait()
    };
    let verified = analyze(&["verify"]);
    verified.expect(0, &[]);
    // A misspelt setting is only a warning.
    assert!(!verified.output.contains("skyloom@game"), "{}", verified.output);
    analyze(&["security", "--offline=true", "--threshold=20"]).expect(0, &[]);
}

#[test]
fn the_production_config_of_the_docs_runs_a_new_game() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/deploying.md")).unwrap();
    let config = &Regex::new(r"(?s)```lua\n(.*?)```").unwrap().captures(&page).unwrap()[1];
    let game = Folder::new();
    game.run_with(&["new", "."]).expect(0, &[]);
    let game = game.with("config.lua", "port = 0").with("production.lua", config);
    let writable = Folder::new();
    let folders = ["RUNTIME_DIRECTORY", "STATE_DIRECTORY"].map(|name| (name, writable.path()));
    let node = Process::spawn(game.command().arg("production.lua").envs(folders));
    node.await_output("To play");

    let socket = writable.path().join("control");
    game.run_with(&["reload", "--node", socket.to_str().unwrap(), "room"]).expect(0, &["room"]);
    node.signal(libc::SIGHUP);
    node.signal(libc::SIGTERM);
    node.wait().expect(0, &["stopping on SIGTERM"]);
}
