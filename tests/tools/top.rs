//! `skyloom top`, in a terminal and in a pipe.

use std::fs;

use regex::Regex;

use crate::site::{Site, game};
use crate::support::{Folder, await_true, send_signal};
use crate::terminal::Terminal;

/// Its argument is its name.
const WORKER: &str = r#"local skynet = require "skynet.manager"
local name, commands = ..., {}
function commands.spin()
  while true do end
end
function commands.block() io.open("pipe"):read() end
function commands.hoard() commands.kept = ("x"):rep(20 << 20) end
function commands.hold() skynet.wait() end
function commands.tick() while true do skynet.sleep(1) end end
skynet.start(function()
  skynet.register("." .. name)
  skynet.dispatch("lua", function(_, _, command) commands[command]() end)
end)"#;

fn with_workers(config: &str, main: &str) -> Folder {
    let prelude = "local function worker(name, command) \
        local it = skynet.newservice('worker', name) skynet.send(it, 'lua', command) return it end ";
    game(config, &format!("{prelude}{main}")).with("service/worker.lua", WORKER)
}

fn first_row(pattern: &str) -> String {
    format!(r"SERVICE\n.*{pattern}")
}

fn open(terminal: &Terminal, filter: &str) {
    terminal.press(&["/", filter, "Enter"]);
    terminal.await_screen(&format!("1/1 with '{filter}'"));
    terminal.press(&["Enter"]);
}

/// One key at a time, since a terminal cannot tell Escape and a key from Alt and that key.
fn go_back(terminal: &Terminal) {
    for footer in ["1/1 with", r"\d+/\d+   enter"] {
        terminal.press(&["Escape"]);
        terminal.await_screen(footer);
    }
}

fn pid_of_top(game: &Folder) -> i32 {
    fs::read_to_string(game.path().join("top.pid")).unwrap().trim().parse().unwrap()
}

#[test]
fn a_pipe_gets_the_table_once_as_plain_text() {
    let main = r#"skynet.call(worker("rich", "hoard"), "debug", "PING")
        worker("clock", "tick") skynet.register "LOBBY"
        skynet.register ".evil\27]2;owned\7\n\u{9b}\u{202e}"
        local stuck = worker("stuck", "spin")
        for _ = 1, 7 do skynet.send(stuck, "lua", "hold") end"#;
    let (site, game) = (Site::new(), with_workers("endless_warn_ms = 1000", main));
    let node = site.start(&game);
    node.await_output("is running at ./service/worker.lua:4");
    let top = site.run(&game, &["top"]);
    top.expect(0, &["stuck 1 ", "of 200%", r"snlua main .evil\u{1b}]2;owned\u{7}\n\u{9b}\u{202e} LOBBY"]);
    for row in [
        &first_row(r" 7 +0  STUCK \d+s snlua worker \.stuck"),
        r" 20\.\dM +0 +0  snlua worker \.rich",
        r" [1-9]\d*  snlua worker \.clock",
        r" - +\d+ +\d+  logger \.logger",
    ] {
        assert!(Regex::new(row).unwrap().is_match(&top.output), "no /{row}/ in\n{}", top.output);
    }
    assert!(top.output.chars().all(|character| character == '\n' || (' '..='~').contains(&character)));
}

#[test]
fn it_sorts_filters_and_scrolls() {
    let main = r#"for i = 1, 100 do worker("idle" .. i, "hold") end worker("rich", "hoard") worker("clock", "tick")"#;
    let (site, game) = (Site::new(), with_workers("", main));
    let _node = site.start(&game);
    let Some(terminal) = Terminal::with_top(&site, &game) else { return };
    for (key, column, first) in [("m", "MEMORY", r"\.rich"), ("r", "MSG/S", r"\.clock"), ("a", "ADDRESS", "logger")] {
        terminal.press(&[key]);
        terminal.await_screen(&format!(r"\*{column}.*{}", first_row(first)));
    }
    terminal.press(&["NPage", "Down"]);
    terminal.await_screen(r"\n37/\d+ ");
    terminal.press(&["End"]);
    assert!(!terminal.await_screen(r"\.clock\n\d+/\d+ ").contains("logger"));
    terminal.press(&["/", "IDLE9q", "BSpace", "Enter"]);
    assert_eq!(terminal.await_screen("1/11 with 'IDLE9'").matches("snlua").count(), 11);
    terminal.press(&["/", "none", "Enter", "Down", "Enter"]);
    terminal.await_screen("0/0 with 'IDLE9none'");

    terminal.tmux(&["resize-window", "-x", "8", "-y", "2"]);
    terminal.press(&["End"]);
    terminal.tmux(&["resize-window", "-x", "100", "-y", "20"]);
    terminal.await_screen(r"^(.*\n){19}0/0 with");
    terminal.press(&["q"]);
    terminal.expect_restored(0);
}

#[test]
fn it_shows_whom_each_coroutine_waits_for() {
    let main = r#"local bank, socket = worker("bank", "hold"), require "skynet.socket"
        for _ = 1, 3 do skynet.fork(function() skynet.call(bank, "lua", "hold") end) end
        local lock = require "skynet.queue"()
        for _ = 1, 2 do skynet.fork(lock, skynet.sleep, 1000000) end
        skynet.timeout(1000000, function() end)
        local listener, _, port = socket.listen("127.0.0.1", 0)
        socket.start(listener, function() end)
        local id = socket.open("127.0.0.1", port)
        skynet.fork(function() socket.read(id) end)
        skynet.fork(load("require 'skynet'.wait()", "=\27]2;owned\7"))
        skynet.error("socket", id)"#;
    let (site, game) = (Site::new(), with_workers("", main));
    let node = site.start(&game);
    let socket = node.await_output(r"\] socket (\d+)");
    let Some(terminal) = Terminal::with_top(&site, &game) else { return };
    open(&terminal, "main");
    for pattern in [
        r"Waiting coroutines: 8\n\n3 in call to :\w{8} \(snlua worker\)\n  ./service/main.lua:4: ",
        "1 in queue\n",
        &format!(r"1 in socket {socket}\n(.+\n)+  ./service/main.lua:11: "),
        r"1 in wait\n  \\u\{1b\}\]2;owned\\u\{7\}:1: ",
    ] {
        terminal.await_screen(pattern);
    }
    terminal.press(&["End"]);
    terminal.await_screen(r"1 in sleep\n(.*\n)+1 in timer\n  will run the function at ./service/main.lua:7\n");
    assert!(!terminal.tmux(&["display", "-p", "#{pane_title}"]).contains("owned"));
    go_back(&terminal);
    open(&terminal, "logger");
    terminal.await_screen("a native service");
    terminal.press(&["C-c"]);
    terminal.expect_restored(0);
}

#[test]
fn a_crowd_of_coroutines_is_counted_and_hides_no_call() {
    let main = r#"local bank = worker("bank", "hold")
        for _ = 1, 5000 do skynet.fork(skynet.sleep, 1000000) end
        skynet.fork(function() skynet.call(bank, "lua", "hold") end)"#;
    let (site, game) = (Site::new(), with_workers("", main));
    let _node = site.start(&game);
    let Some(terminal) = Terminal::with_top(&site, &game) else { return };
    open(&terminal, "main");
    terminal
        .await_screen(r"(?s)coroutines: 5001\n\n1 in call .*main.lua:5: .*4800 in sleep\n  \(too many.*200 in sleep");
}

#[test]
fn it_works_while_services_are_stuck_and_shows_where() {
    let main = r#"assert(os.execute "mkfifo pipe") worker("native", "block")
        local stuck = worker("looping", "spin")
        for _ = 1, 7 do skynet.send(stuck, "lua", "hold") end"#;
    let (site, game) = (Site::new(), with_workers("endless_warn_ms = 1000", main));
    let _node = site.start(&game);
    let Some(terminal) = Terminal::with_top(&site, &game) else { return };
    terminal.press(&["a"]);
    terminal.await_screen(&format!(r"stuck 2 (.*\n)+\*ADDRESS.*{}", first_row(r"STUCK.*native\n.*STUCK.*looping")));
    open(&terminal, "looping");
    terminal.await_screen(r"in one message for (.*\n)+.*is running at ./service/worker.lua:4\nstack traceback");
    go_back(&terminal);
    open(&terminal, "native");
    terminal.await_screen("it is likely in native code");
    go_back(&terminal);
    // Looking has added nothing to either mailbox.
    terminal.await_screen(r" 0 +0  STUCK.*native\n.* 7 +0  STUCK.*looping");
}

#[test]
fn the_terminal_is_restored_when_the_node_goes_or_a_signal_comes() {
    let (site, game) = (Site::new(), game("", ""));
    let node = site.start(&game);
    let start = || Terminal::with_top(&site, &game);
    let Some(terminal) = start() else { return };
    send_signal(pid_of_top(&game), libc::SIGTERM);
    terminal.expect_restored(0);

    let terminal = start().unwrap();
    let status = format!("/proc/{}/status", pid_of_top(&game));
    drop(terminal);
    let has_ended = || !fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie"));
    await_true("top ends with its terminal", has_ended);

    let terminal = start().unwrap();
    node.signal(libc::SIGSTOP);
    terminal.press(&["Enter"]);
    terminal.await_screen("Asking...|a native service|Waiting coroutines");
    terminal.press(&["Escape"]);
    terminal.await_screen("enter coroutines");
    drop(node);
    assert!(terminal.expect_restored(1).contains("skyloom: the node has stopped"));
}
