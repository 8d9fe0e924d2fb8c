//! Headless Chromium, and a server of pages for it, both confined to loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};

use regex::Regex;
use rustix::process::{Pid, Signal, kill_process_group};

use super::{Folder, PATIENCE, Process, eventually, is_installed, skip};

const PROGRAM: &str = "chromium";
const FLAGS: [&str; 11] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    // Names under `.test` are this machine, and no other name exists.
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    // On loopback, for a test that drives tabs.
    "--remote-debugging-port=0",
    // This is how a page's `console.log` reaches the test.
    "--enable-logging=stderr",
];

/// A browser with one page open, and a profile of its own. It is killed when this is dropped.
pub struct Browser {
    process: Process,
    profile: Folder,
}

impl Browser {
    /// Without Chromium it says that `test` is skipped, and gives nothing.
    pub fn open(test: &str, url: &str) -> Option<Browser> {
        if !is_installed(PROGRAM) {
            skip(test, PROGRAM);
            return None;
        }
        let (profile, mut command) = (Folder::new(), Command::new(PROGRAM));
        command.args(FLAGS).arg(format!("--user-data-dir={}", profile.path().display()));
        if rustix::process::geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        // Whatever else it writes goes away with the profile too.
        command.envs(["HOME", "TMPDIR"].map(|name| (name, profile.path())));
        Some(Browser { process: Process::spawn(command.arg(url).process_group(0)), profile })
    }

    /// Waits for the page to `console.log` a text that matches as a whole, and gives that text.
    pub fn await_log(&self, pattern: &str) -> String {
        self.await_output(&format!(r#"CONSOLE.*?\] "({pattern})", source: "#))
    }

    /// The WebSocket address of its DevTools protocol.
    pub fn devtools_url(&self) -> String {
        self.await_output(r"DevTools listening on (\S+)\n")
    }

    fn await_output(&self, pattern: &str) -> String {
        let regex = Regex::new(pattern).unwrap();
        // A browser is slow to start on a busy machine.
        let found = eventually(4 * PATIENCE, || Some(regex.captures(&self.process.output())?[1].to_owned()));
        found.unwrap_or_else(|| panic!("the browser never logged /{pattern}/:\n{}", self.process.output()))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // The leader has not been waited for, so the group is still the browser's.
        _ = kill_process_group(Pid::from_child(&self.process.child), Signal::KILL);
    }
}

/// Serves fixed files over HTTP. Its port is free again once this is dropped.
pub struct Site {
    pub port: u16,
    stopping: Arc<AtomicBool>,
    listening: Option<JoinHandle<()>>,
}

impl Site {
    /// Each file is a path and its text. A path that ends in `.js` is a script, and any other a page.
    pub fn serve(files: &[(&str, &str)]) -> Site {
        let files: Arc<HashMap<String, String>> =
            Arc::new(files.iter().map(|&(path, text)| (path.into(), text.into())).collect());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, stopping) = (listener.local_addr().unwrap().port(), Arc::new(AtomicBool::new(false)));
        let stop = stopping.clone();
        let listening = thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !stop.load(SeqCst)) {
                // A browser opens connections ahead of need, and may leave them silent.
                let files = files.clone();
                thread::spawn(move || answer(&stream, &files));
            }
        });
        Site { port, stopping, listening: Some(listening) }
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.stopping.store(true, SeqCst);
        _ = TcpStream::connect(("127.0.0.1", self.port));
        _ = self.listening.take().map(JoinHandle::join);
    }
}

fn answer(mut stream: &TcpStream, files: &HashMap<String, String>) -> Option<()> {
    stream.set_read_timeout(Some(PATIENCE)).ok()?;
    let head: Vec<_> =
        BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first()?.split([' ', '?']).nth(1)?;
    let (status, text) = files.get(path).map_or(("404 Not Found", ""), |text| ("200 OK", text));
    let kind = if path.ends_with(".js") { "text/javascript" } else { "text/html" };
    let fields = format!("Content-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\nConnection: close", text.len());
    stream.write_all(format!("HTTP/1.1 {status}\r\n{fields}\r\n\r\n{text}").as_bytes()).ok()
}
