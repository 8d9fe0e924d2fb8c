use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use crate::support::client::connect;
use crate::support::ports::free_port;
use crate::support::{Folder, Process, native_libraries};

/// Runs one of the repository's configs from its root, with `changes` made to it.
fn example(config: &str, changes: &str) -> (Folder, Process) {
    let folder = Folder::new();
    let node = folder.start_example(config, changes);
    (folder, node)
}

struct Player(BufReader<TcpStream>);

impl Player {
    fn connect(port: &str) -> Player {
        Player(BufReader::new(connect(port.parse().unwrap()).unwrap()))
    }

    fn types(&mut self, line: &str) -> &mut Player {
        self.0.get_mut().write_all(format!("{line}\r\n").as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn sees(&mut self, text: &str) {
        assert!((&mut self.0).lines().any(|line| line.unwrap().contains(text)), "never saw {text:?}");
    }
}

#[test]
fn two_players_meet_in_the_caves() {
    let (_folder, node) = example("config.lua", "port = 0 gem_seconds = 0.2");
    let port = node.await_output(r"nc 127\.0\.0\.1 (\d+)\n");
    let (mut red, mut blue) = (Player::connect(&port), Player::connect(&port));
    red.types("red").sees("cave mouth");
    blue.types("red").sees("That name is taken");
    blue.types("blue").sees("With you: red");
    blue.types("say hello\x1b[2J").sees("You say");
    red.sees("blue says: hello[2J");
    red.types("take").sees("You take a gem, and have 1");
    blue.types("who").sees("blue (0), red (1)");
    blue.types("dance").sees("Commands:");
    blue.types("north").sees("dripping pillars");
    blue.sees("A gem glints");
    blue.types("south").types("quit").sees("Goodbye");
    red.sees("blue leaves the caves");
    assert!(!node.output().contains("traceback"), "{}", node.output());
}

#[test]
fn the_endless_loop_is_caught() {
    let (_folder, node) = example("examples/endless/config.lua", "");
    let lines = [
        "(snlua shop) ] maybe in an endless loop",
        "in upvalue 'make_change'",
        "Change for 8: call failed",
        "Change for 12: 3",
    ];
    node.wait().expect(0, &lines);
}

#[test]
fn the_native_services_play_together() {
    let (_folder, node) =
        example("examples/native/config.lua", &format!("cpath = [[{}/lib?.so]]", native_libraries().display()));
    let ended = node.wait();
    ended.expect(0, &["red rolls", "and is ranked 1", "(leaderboard .herald): expected: submit"]);
    let first = regex::Regex::new(r"1\. (\w+) has (\d+)").unwrap().captures(&ended.output).unwrap();
    ended.expect(0, &[&format!("All hail {}, with {} points!", &first[1], &first[2])]);
}

#[test]
fn a_client_logs_in_and_shops() {
    let (login, gate) = (free_port(), free_port());
    let (_folder, node) = example("examples/login/config.lua", &format!("login_port = {login} gate_port = {gate}"));
    let lines = ["password: 401", "a sword: 40", "new connection: 40", "second sword: not enough gold", "owned: 1"];
    node.wait().expect(0, &lines);
}
