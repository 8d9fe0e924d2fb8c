//! Follows `docs/tutorial.md`, block by block.
//!
//! | Block | Is |
//! |---|---|
//! | `console` | Commands after `$`, each with all of its output. A line `...` stands for any lines. |
//! | `lua`, `rust`, `diff` | The content of, or a change to, the file that the text before it names. |
//! | `text` with `│` | Two players' terminals, side by side. |

use std::io::{PipeWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io, iter};

use regex::Regex;

use crate::support::{BINARY, Folder, PATIENCE, Process, ROOT, eventually, is_skipped_without};

/// Enough for a build on a busy machine.
const COMMAND_PATIENCE: Duration = Duration::from_secs(300);

struct Reader {
    folder: PathBuf,
    node: Option<Process>,
    /// It stands in for the page's 8888.
    port: String,
    players: [Option<Player>; 2],
}

struct Player {
    nc: Process,
    keyboard: PipeWriter,
    /// What the page has shown on this terminal so far.
    screen: String,
}

impl Reader {
    fn shell(&self, command: &str) -> Command {
        let installed = Path::new(BINARY).parent().unwrap().to_owned();
        let path = env::join_paths(iter::once(installed).chain(env::split_paths(&env::var_os("PATH").unwrap())));
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("exec {command}")).current_dir(&self.folder);
        shell.env("PATH", path.unwrap()).env("CARGO_NET_OFFLINE", "true").env_remove("CARGO_TARGET_DIR");
        shell
    }

    fn type_commands(&mut self, block: &str) {
        for step in format!("\n{}", block.trim_end()).split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let output = if let Some(folder) = command.strip_prefix("cd ") {
                self.folder.push(folder);
                String::new()
            } else if command == "skyloom" {
                self.start_node()
            } else {
                let ended = Process::spawn(&mut self.shell(command)).wait_within(COMMAND_PATIENCE);
                ended.expect(0, &[]);
                ended.output
            };
            assert!(is_shown(shown, &output), "`{command}` printed\n{output}\nand the page shows\n{shown}");
        }
    }

    fn start_node(&mut self) -> String {
        self.replace("config.lua", "port = 8888", "port = 0");
        let node = Process::spawn(&mut self.shell("skyloom"));
        self.port = node.await_output(r"nc 127\.0\.0\.1 (\d+)\n");
        self.node.insert(node).output().replace(&format!(" {}\n", self.port), " 8888\n")
    }

    fn replace(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.folder.join(file)).unwrap();
        assert_eq!(text.matches(old).count(), 1, "{file} must hold this once:\n{old}");
        fs::write(self.folder.join(file), text.replace(old, new)).unwrap();
    }

    fn apply_diff(&self, file: &str, block: &str) {
        let without = |sign: char| -> String {
            block.split_inclusive('\n').filter(|line| !line.starts_with(sign)).map(|line| &line[1..]).collect()
        };
        self.replace(file, &without('+'), &without('-'));
    }

    fn play(&mut self, block: &str) {
        for row in block.lines() {
            for (side, cell) in row.split('│').map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty()) {
                if let Some(command) = cell.strip_prefix("$ ") {
                    let (input, keyboard) = io::pipe().unwrap();
                    let nc = Process::spawn_with_input(&mut self.shell(&command.replace("8888", &self.port)), input);
                    self.players[side] = Some(Player { nc, keyboard, screen: String::new() });
                    continue;
                }
                let Player { nc, keyboard, screen } = self.players[side].as_mut().unwrap();
                if let Some(typed) = cell.strip_prefix("> ") {
                    writeln!(keyboard, "{typed}").unwrap();
                } else {
                    *screen += &format!("{cell}\n");
                    eventually(PATIENCE, || (nc.output().len() >= screen.len()).then_some(()));
                    assert_eq!(nc.output(), *screen);
                }
            }
        }
    }
}

/// Times and addresses may differ, and only a slow test has its time in brackets.
fn is_shown(shown: &str, output: &str) -> bool {
    let varying = Regex::new(r" \([\d.]+ s\)|[\d.]+ m?s\b|:[0-9a-f]{8}").unwrap();
    let line_pattern = |line: &str| match line {
        "..." => "(.*\n)*".to_owned(),
        _ => regex::escape(&varying.replace_all(line, "")) + "\n",
    };
    let pattern: String = shown.lines().map(line_pattern).collect();
    Regex::new(&format!("^{pattern}$")).unwrap().is_match(&varying.replace_all(output, ""))
}

#[test]
fn the_tutorial_does_what_it_shows() {
    if is_skipped_without(&["nc"]) {
        return;
    }
    let page = fs::read_to_string(Path::new(ROOT).join("docs/tutorial.md")).unwrap();
    let home = Folder::new();
    let mut reader = Reader { folder: home.path().into(), node: None, port: String::new(), players: [None, None] };
    let mut not_run = Vec::new();
    for block in Regex::new(r"(?s)(?:`([\w/.]+)`:\n\n)?```(\w*)\n(.*?)```").unwrap().captures_iter(&page) {
        match (block.get(1).map(|file| file.as_str()), &block[2], &block[3]) {
            (_, "console", commands) => reader.type_commands(commands),
            (Some(file), "lua" | "rust", code) => fs::write(reader.folder.join(file), code).unwrap(),
            (Some(file), "diff", diff) => reader.apply_diff(file, diff),
            (_, "text", terminals) if terminals.contains('│') => reader.play(terminals),
            (_, language, _) => not_run.push(language.to_owned()),
        }
    }
    assert_eq!(not_run, ["sh", "text"], "only the installation and the diagram are left out");
    assert!(reader.players.iter().all(Option::is_some));

    let node = reader.node.unwrap();
    node.signal(libc::SIGINT);
    let ended = node.wait();
    ended.expect(0, &[]);
    ended.expect_no("traceback");
}
