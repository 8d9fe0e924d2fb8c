//! `examples/mmo/cluster/run`, which is `make mmo-cluster`.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use serde_json::json;

use crate::client::Client;
use crate::page;
use crate::support::browser::Browser;
use crate::support::ports::free_ports;
use crate::support::{BINARY, Ended, Folder, PATIENCE, Process, ROOT, eventually, is_skipped_without, send_signal};

const PORTS: u16 = 35;
const SERVERS: [&str; 3] = ["etcd", "mariadbd", "redis-server"];

struct Script {
    process: Process,
    base_port: u16,
    has_ended: bool,
}

impl Script {
    fn spawn(data: &Folder, base_port: u16) -> Script {
        let mut command = Command::new(format!("{ROOT}/examples/mmo/cluster/run"));
        command.env("SKYLOOM", BINARY).env("DATA", data.path()).env("BASE_PORT", base_port.to_string());
        Script { process: Process::spawn(&mut command), base_port, has_ended: false }
    }

    fn start(data: &Folder) -> Script {
        let script = Script::spawn(data, free_ports(PORTS));
        let is_up = || (script.process.output().matches("Play at").count() == 3).then_some(());
        assert!(eventually(4 * PATIENCE, is_up).is_some(), "it did not start:\n{}", script.process.output());
        script
    }

    fn enter(&self, node: u16, name: &str) -> Client {
        Client::enter(self.base_port + 10 + node, name)
    }

    fn kill(&self, node: u16) {
        let pid = self.process.await_output(&format!(r"node {node} is process (\d+)\n"));
        send_signal(pid.parse().unwrap(), libc::SIGKILL);
    }

    fn wait(&mut self) -> Ended {
        let ended = self.process.wait_within(2 * PATIENCE);
        self.has_ended = true;
        ended
    }

    #[track_caller]
    fn stop(mut self) {
        self.process.signal(libc::SIGTERM);
        let ended = self.wait();
        ended.expect(0, &[]);
        let started = Regex::new(r"is process (\d+)").unwrap();
        let pids: Vec<_> = started.captures_iter(&ended.output).map(|found| found[1].to_owned()).collect();
        assert_eq!(pids.len(), 6, "{}", ended.output);
        assert_eq!(pids.iter().find(|pid| Path::new("/proc").join(pid).exists()), None, "{}", ended.output);
        ended.expect_no("traceback");
    }
}

impl Drop for Script {
    /// SIGKILL would leave its six processes running.
    fn drop(&mut self) {
        if !self.has_ended {
            self.process.signal(libc::SIGTERM);
            self.process.wait_at_most(2 * PATIENCE);
            eprintln!("{}", self.process.output());
        }
    }
}

#[test]
fn three_nodes_are_one_game_that_outlives_two_of_them() {
    if is_skipped_without(&SERVERS) {
        return;
    }
    let data = Folder::new();
    let script = Script::start(&data);
    let (mut ann, mut bob, mut cat) = (script.enter(1, "ann"), script.enter(2, "bob"), script.enter(3, "cat"));
    ann.comes_to_see("bob", bob.place);
    bob.comes_to_see("cat", cat.place);
    ann.send(json!(["say", "world", "hello"]));
    for listener in [&mut bob, &mut cat] {
        listener.is_pushed(json!(["chat", "world", "ann", "hello"]));
    }
    ann.call(json!(["buy", "sword"]));
    ann.call(json!(["offer", "bob", "sword", 50]));
    cat.call(json!(["join", "owls"]));
    cat.call(json!(["donate", 10]));
    bob.call(json!(["accept", "ann", "sword", 50]));

    // Between them, the two deaths move every shard that the third node did not have.
    script.kill(1);
    let mut ann = script.enter(3, "ann");
    ann.comes_to_have(110, json!([]));
    bob.comes_to_have(50, json!({ "sword": 1 }));
    bob.call(json!(["buy", "potion"]));
    script.kill(2);
    let mut bob = script.enter(3, "bob");
    bob.comes_to_have(45, json!({ "sword": 1, "potion": 1 }));
    cat.call(json!(["donate", 5]));
    cat.is_pushed(json!(["guild", "owls", 1, 15]));
    bob.step(1, 0);
    cat.comes_to_see("bob", bob.place);
    script.stop();

    let script = Script::start(&data);
    let mut returned = script.enter(1, "bob");
    returned.comes_to_have(45, json!({ "sword": 1, "potion": 1 }));
    assert_eq!(returned.place, bob.place);
    if let Some(browser) = Browser::open("about:blank") {
        let mut dan = page::enter(&browser, script.base_port + 1, "dan");
        let mut eve = page::enter(&browser, script.base_port + 2, "eve");
        page::is_seen_to_step(&mut dan, "dan", &mut eve);
        // The page finds another node by itself.
        script.kill(1);
        dan.click("#shop button");
        dan.comes_to_show("#gold", "95 gold");
        eve.click("#shop button");
        eve.comes_to_show("#gold", "95 gold");
        page::is_seen_to_step(&mut dan, "dan", &mut eve);
    }
    script.stop();
}

#[test]
fn the_script_names_a_port_that_is_in_use() {
    if is_skipped_without(&SERVERS) {
        return;
    }
    let (data, base_port) = (Folder::new(), free_ports(PORTS));
    let _taken = TcpListener::bind(("127.0.0.1", base_port + 12)).unwrap();
    Script::spawn(&data, base_port).wait().expect(1, &[&format!("port {} is in use", base_port + 12)]);
}
