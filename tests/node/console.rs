//! The two consoles, used by real programs: a terminal, nc, curl, and a browser that must be refused.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::process::Command;

use rustix::fs::{OFlags, fcntl_getfl};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use crate::support::browser::Browser;
use crate::support::client::connect;
use crate::support::pages::serve_pages;
use crate::support::{Folder, Process, is_skipped_without};

const PAGE: &str = include_str!("../fixtures/console_page.html");
const TOKEN: &str = "a-token-for-the-tests";

fn game(config: &str, start: &str) -> Folder {
    let greeter = "local skynet, words = require 'skynet', table.concat({ ... }, '+')
        skynet.start(function() skynet.error('hello', words) end)";
    Folder::new()
        .with("config.lua", format!("thread = 2\nstart = '{start}'\nsnax = './snax/?.lua'\n{config}"))
        .with("service/greeter.lua", greeter)
        .with("snax/greeter.lua", "local snax = require 'skynet.snax' function init(who) snax.printf('hi %s', who) end")
}

#[test]
fn each_line_of_standard_input_launches_a_service() {
    let game = game("", "console");
    let (input, mut typing) = io::pipe().unwrap();
    let node = Process::spawn_with_input(&mut game.command(), input);
    typing.write_all(b"greeter a  b\n\nmissing\nsnax\nsnax greeter c\r\ndbg list\ncmemory\ngreeter unended").unwrap();
    drop(typing);
    node.await_output("hello unended");
    for line in [
        r"hello a\+b\n",
        "console: .*no Lua service 'missing'",
        "console: a snax service's name must be a string",
        "hi c\n",
        ":[0-9a-f]{8}\tsnlua greeter a b\n",
        r"total\t\d+\n",
    ] {
        node.await_output(line);
    }
}

#[test]
fn the_console_leaves_a_terminals_output_blocking() {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut keyboard = File::from(openpt(flags).unwrap());
    unlockpt(&keyboard).unwrap();
    let terminal = ioctl_tiocgptpeer(&keyboard, flags).unwrap();
    let game = game("", "console");
    let node = Process::spawn_with_input(&mut game.command(), terminal.try_clone().unwrap());
    keyboard.write_all(b"greeter typed\n").unwrap();
    node.await_output("hello typed");
    assert!(!fcntl_getfl(&terminal).unwrap().contains(OFlags::NONBLOCK));
}

struct DebugConsole {
    node: Process,
    port: u16,
    _game: Folder,
}

impl DebugConsole {
    fn start(config: &str) -> DebugConsole {
        let game = game(config, "debug_console 0");
        let node = game.start();
        let port = node.await_output(r"Start debug console at 127\.0\.0\.1:(\d+)\n").parse().unwrap();
        DebugConsole { node, port, _game: game }
    }

    fn ask(&self, command: &str) -> String {
        let (mut stream, mut answer) = (connect(self.port).unwrap(), String::new());
        writeln!(stream, "{command}").unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    /// Waits until the request that would set `key` has come and been refused.
    fn expect_refused(&self, key: &str, reason: &str) {
        self.node.await_output(&format!(r"refused \S+ \(\w+ (?:/setenv)?/{key}\b.*\): .*{reason}"));
        assert!(self.ask(&format!("getenv {key}")).contains(&format!("{key}\tnil\n")));
    }

    /// Runs a shell command, in which `$PORT` is the console's.
    fn shell(&self, line: &str) -> String {
        let mut shell = Command::new("sh");
        Process::spawn(shell.args(["-c", line]).env("PORT", self.port.to_string()).env("TOKEN", TOKEN)).wait().output
    }
}

#[test]
fn nc_and_curl_are_served() {
    if is_skipped_without(&["nc", "curl"]) {
        return;
    }
    const CURL: &str = "curl --disable --silent --http0.9 --noproxy '*'";
    const SERVED: &str = "Welcome to skynet console\nthread\t2\n<CMD OK>\n";
    let open = DebugConsole::start("");
    assert_eq!(open.shell("echo getenv thread | nc -N 127.0.0.1 $PORT"), SERVED);
    assert_eq!(open.shell(&format!("{CURL} http://127.0.0.1:$PORT/getenv/thread")), SERVED);
    assert_eq!(open.shell(&format!("{CURL} --ipv4 --data 'getenv thread' http://localhost:$PORT")), SERVED);

    let locked = DebugConsole::start(&format!("console_token = '{TOKEN}'"));
    let by_nc = locked.shell(r#"printf 'auth %s\ngetenv thread\n' "$TOKEN" | nc -N 127.0.0.1 $PORT"#);
    assert!(by_nc.ends_with("<CMD OK>\nthread\t2\n<CMD OK>\n"), "{by_nc}");
    let request = format!("{CURL} http://127.0.0.1:$PORT/getenv/thread");
    assert_eq!(locked.shell(&format!("{request} --oauth2-bearer $TOKEN")), SERVED);
    assert!(locked.shell(&request).contains("Refused: it needs the console_token"));
}

#[test]
fn a_page_of_another_origin_is_refused() {
    let (console, site) = (DebugConsole::start(""), serve_pages(&[("/", PAGE)]));
    let url = format!("http://127.0.0.1:{}/?port={}", site.port, console.port);
    let Some(browser) = Browser::open(&url) else { return };
    browser.await_log("sent");
    for key in "image script frame form_get form_post beacon websocket fetch_get fetch_post preflight".split(' ') {
        console.expect_refused(key, "comes from a web page");
    }
    console.node.await_output("refused .*: it does not speak text");
    drop(site);
    console.expect_refused("navigation", "comes from a web page");
    assert!(console.ask("setenv image 1\ngetenv image").contains("image\t1\n"), "the page's commands are sound");
}

#[test]
fn a_page_whose_name_is_rebound_to_the_console_is_refused() {
    let (console, site) = (DebugConsole::start(""), serve_pages(&[("/", PAGE)]));
    let port = site.port;
    let Some(browser) = Browser::open(&format!("http://rebound.test:{port}/")) else { return };
    browser.await_log("loaded");
    drop(site);
    assert!(console.ask(&format!("start debug_console {port}")).ends_with("<CMD OK>\n"));
    for key in ["rebound_get", "rebound_post", "rebound_put"] {
        console.expect_refused(key, "its Host is a name");
    }
}
