use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use regex::Regex;

use crate::support::{Folder, PATIENCE, Process, eventually, send_signal};
use crate::{game, service};

const CHATTY: &str = "local skynet = require 'skynet'
    KEPT = setmetatable({}, { __gc = function() for i = 1, 3000 do skynet.error('last words', i) end end })
    skynet.start(function() print 'ready' end)";

#[test]
fn sigterm_and_sigint_stop_the_node_with_its_log_written() {
    let last_line = Regex::new(r"\n\d\d/\d\d/\d\d \d\d:\d\d:\d\d\.\d\d \[:\w{8}\] last words 3000\n").unwrap();
    for signal in [libc::SIGTERM, libc::SIGINT] {
        let game = Folder::new().with("config.lua", "logger = 'log'").with("service/main.lua", CHATTY);
        let node = game.start();
        node.await_output("ready");
        node.signal(signal);
        node.wait().expect(0, &[]);
        let log = fs::read_to_string(game.path().join("log")).unwrap();
        assert!(log.contains("stopping on SIG") && last_line.is_match(&log), "{log}");
    }
}

#[test]
fn no_service_takes_the_stop_for_the_end_of_another() {
    let folder = game(
        "thread = 4",
        "local others = {}
        for index = 1, 300 do others[index] = skynet.newservice 'other' end
        skynet.call(skynet.newservice 'other', 'lua', others)",
    );
    let other = "local skynet = require 'skynet'
        skynet.start(function() skynet.dispatch('lua', function(_, _, others)
          for _, address in ipairs(others) do
            skynet.fork(function() pcall(skynet.call, address, 'debug', 'LINK') print 'mourned' end)
          end
          for _, address in ipairs(others) do skynet.call(address, 'debug', 'PING') end
          print 'watching'
          skynet.ret()
        end) end)";
    let ended = folder.with("service/other.lua", other).start().wait();
    ended.expect(0, &["watching"]);
    assert!(!ended.output.contains("mourned"));
}

fn stuck_in(body: &str) -> Process {
    let main = format!("require 'skynet'.start(function() print 'ready' {body} end)");
    let game = Folder::new().with("config.lua", "thread = 1").with("service/main.lua", main);
    let node = game.start();
    node.await_output("ready");
    node.signal(libc::SIGTERM);
    node
}

/// A pattern match that backtracks for years, inside one C function.
const STUCK_IN_C: &str = "string.find(('a'):rep(200), ('a-'):rep(30) .. 'b')";

#[test]
fn a_loop_does_not_keep_the_node_from_stopping() {
    stuck_in("while true do pcall(error) end").wait().expect(0, &["was stopped in an endless loop"]);
    stuck_in(STUCK_IN_C).wait().expect(0, &["(snlua main) has not ended"]);
}

#[test]
fn a_second_signal_ends_the_process_at_once() {
    let node = stuck_in(STUCK_IN_C);
    node.await_output("stopping on SIGTERM");
    node.signal(libc::SIGTERM);
    assert_eq!(node.wait().status.signal(), Some(libc::SIGTERM));
}

/// Ends a detached node if its test fails.
pub struct Detached<'a>(pub &'a Path);

impl Detached<'_> {
    pub fn pid(&self) -> Option<i32> {
        fs::read_to_string(self.0).ok()?.trim().parse().ok()
    }
}

impl Drop for Detached<'_> {
    fn drop(&mut self) {
        self.pid().inspect(|&pid| send_signal(pid, libc::SIGKILL));
    }
}

#[test]
fn a_daemon_detaches_locks_its_pid_file_and_removes_it() {
    let game = Folder::new().with("config.lua", "daemon = 'pid' logger = 'log'").with("service/main.lua", CHATTY);
    // Left by a node that died, and naming a process that is alive.
    let game = game.with("pid", format!("{}\n", std::process::id()));
    let path = game.path().join("pid");
    let ended = game.run();
    ended.expect(0, &[]);
    let daemon = Detached(&path);
    assert_eq!(ended.output, "");

    let pid = daemon.pid().unwrap();
    game.run().expect(1, &[&format!("already running with pid {pid}")]);
    send_signal(pid, libc::SIGTERM);
    eventually(PATIENCE, || (!path.exists()).then_some(())).expect("the pid file is removed");
    assert!(fs::read_to_string(game.path().join("log")).unwrap().contains("last words 3000"));
}

#[test]
fn a_daemon_that_cannot_start_says_so() {
    let game =
        Folder::new().with("config.lua", "daemon = 'pid'").with("service/main.lua", service("error 'no database'"));
    game.run().expect(1, &["no database"]);
    assert!(!game.path().join("pid").exists());
    Folder::new()
        .with("config.lua", "daemon = 'no/such/pid'")
        .run()
        .expect(1, &["cannot open the pid file no/such/pid"]);
}

#[test]
fn options_are_help_and_version() {
    let run = |option| Process::spawn(std::process::Command::new(crate::support::BINARY).arg(option)).wait();
    run("--help").expect(0, &["Starts a node from CONFIG", "Usage: skyloom [--watch] [CONFIG]", "check"]);
    run("-V").expect(0, &[env!("CARGO_PKG_VERSION")]);
    run("--nonsense").expect(1, &["unexpected argument '--nonsense'"]);
}
