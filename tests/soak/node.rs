//! A node that runs a copy of one game, and the ways to reach it.

use std::fmt::Display;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{fs, io, iter};

use socket2::SockAddr;
use walkdir::WalkDir;

use crate::games::{Game, Port};
use crate::peer::Peer;
use crate::support::ports::{free_port, reserved_port};
use crate::support::{Folder, Process, ROOT};
use crate::{Faults, Plan, Verdict, log};

pub const CONSOLE: Port = Port { key: "console_port", opening: "", request: "help\n", burst: 20 };
pub const METRICS: Port =
    Port { key: "metrics", opening: "", request: "GET /metrics HTTP/1.1\r\nHost: here\r\n\r\n", burst: 1 };
pub const CONTROL: Port = Port {
    key: "control_socket",
    opening: "",
    request: concat!(r#"{"version":""#, env!("CARGO_PKG_VERSION"), r#"","request":"Sample"}"#, "\n"),
    burst: 1,
};

pub struct Node {
    pub game: &'static Game,
    pub plan: Plan,
    pub process: Process,
    pub ports: Vec<(&'static Port, SockAddr)>,
    folder: Folder,
    verdicts: Mutex<Vec<Verdict>>,
}

/// Copies a file or a folder of the repository, to the same path after `prefix`.
fn copy(mut folder: Folder, path: &str, prefix: &str) -> Folder {
    let entries = WalkDir::new(Path::new(ROOT).join(path)).into_iter();
    let paths =
        entries.filter_entry(|entry| entry.file_name() != "node_modules").map(|entry| entry.unwrap().into_path());
    for file in paths.filter(|file| file.is_file()) {
        let name = format!("{prefix}{}", file.strip_prefix(ROOT).unwrap().display());
        folder = folder.with(&name, fs::read(&file).unwrap());
    }
    folder
}

fn copy_of(game: &Game) -> Folder {
    let mut folder = Folder::new().with("soak/soak.lua", include_str!("soak.lua"));
    // The built-in files go where tracebacks place them. As copies, they stay the binary's if the tree is edited.
    let example = format!("examples/{}", game.name);
    for (path, prefix) in [(&*example, ""), ("config.lua", ""), ("lualib", "skyloom:"), ("service", "skyloom:")] {
        folder = copy(folder, path, prefix);
    }
    for shared in game.shared_folders {
        let link = folder.path().join(shared);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(Path::new(ROOT).join(shared), link).unwrap();
    }
    // The arena serves this to browsers, and will not start without it.
    folder.with("examples/arena/node_modules/wasmoon/dist/index.js", "")
}

/// Gives the address, and its form in a config. A restarted service must be able to come back to it.
fn allot(port: &Port, folder: &Folder) -> (SockAddr, String) {
    if port.key == CONTROL.key {
        let path = folder.path().join("control");
        return (SockAddr::unix(&path).unwrap(), format!("[[{}]]", path.display()));
    }
    let is_free = |&number: &u16| UdpSocket::bind((Ipv4Addr::LOCALHOST, number)).is_ok();
    let number = if port.is_udp() { iter::repeat_with(free_port).find(is_free).unwrap() } else { reserved_port() };
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, number));
    (address.into(), if port.key.ends_with("port") { address.port().to_string() } else { format!("'{address}'") })
}

impl Node {
    pub fn start(game: &'static Game, plan: Plan) -> Node {
        let mut folder = copy_of(game);
        for (file, old, new) in game.edits.iter().chain(&plan.plant) {
            let source = fs::read_to_string(folder.path().join(file)).unwrap();
            assert!(source.contains(old), "{file} no longer has {old}");
            folder = folder.with(file, source.replacen(old, new, 1));
        }
        let mut config = format!(
            "include '{}'\n{}\nthread, game_start, start, luaservice = 2, start, 'soak', luaservice .. ';soak/?.lua'\n",
            game.config, game.changes
        );
        let mut ports = Vec::new();
        for port in game.ports.iter().chain([&CONSOLE, &METRICS, &CONTROL]) {
            let (address, value) = allot(port, &folder);
            config += &format!("{} = {value}\n", port.key);
            ports.push((port, address));
        }
        let folder = folder.with("config", config);
        let process = Process::spawn(Command::new(&plan.binary).current_dir(folder.path()).arg("config"));
        process.await_output("the soak can begin");
        process.await_output("metrics are at");
        Node { game, plan, process, ports, folder, verdicts: Mutex::default() }
    }

    pub fn has_kills(&self) -> bool {
        self.plan.faults == Faults::All
    }

    pub fn title(&self) -> String {
        format!("{}{}", self.game.name, if self.has_kills() { " with kills" } else { "" })
    }

    pub fn find(&self, verdict: Verdict, detail: impl Display) {
        println!("FOUND in {}: {verdict:?}: {detail}", self.title());
        self.verdicts.lock().unwrap().push(verdict);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn address(&self, port: &Port) -> &SockAddr {
        &self.ports.iter().find(|(own, _)| own.key == port.key).unwrap().1
    }

    pub fn connect(&self, port: &Port) -> io::Result<Peer> {
        Peer::connect(self.address(port), self.plan.deadline)
    }

    /// Gives the lines of the answer, which are the error's if the command fails.
    pub fn console(&self, command: &str) -> io::Result<Vec<String>> {
        let (mut console, mut lines) = (self.connect(&CONSOLE)?, Vec::new());
        console.line()?;
        console.ask(format!("{command}\n"))?;
        loop {
            match console.line()? {
                end if end == "<CMD OK>" => return Ok(lines),
                end if end == "<CMD Error>" => return Err(io::Error::other(format!("{command}: {lines:?}"))),
                line => lines.push(line),
            }
        }
    }

    /// The address and the script of each service that the launcher lists, the oldest first.
    pub fn services(&self) -> io::Result<Vec<(String, String)>> {
        let split = |line: &String| {
            let words: Vec<_> = line.split_whitespace().collect();
            (words[0].to_owned(), words[2].to_owned())
        };
        Ok(self.console("list")?.iter().map(split).collect())
    }

    pub fn scrape(&self) -> io::Result<String> {
        Ok(self.connect(&METRICS)?.http("GET /metrics", "")?.1)
    }

    /// Runs a command of `skyloom` on this node, and gives its status and its output.
    pub fn tool(&self, arguments: &[&str]) -> io::Result<(Option<i32>, String)> {
        let mut command = Command::new(&self.plan.binary);
        command.current_dir(self.folder.path()).args(arguments).arg("--node").arg(self.path("control"));
        let ended = Process::spawn(&mut command).wait_at_most(self.plan.deadline).ok_or(io::ErrorKind::TimedOut)?;
        Ok((ended.status.code(), ended.output))
    }

    /// Stops it with a client on each port.
    pub fn stop(mut self) -> Vec<Verdict> {
        let _clients: Vec<_> = self.game.ports.iter().chain([&CONSOLE]).map(|port| self.connect(port)).collect();
        if self.process.wait_at_most(Default::default()).is_some() {
            self.find(Verdict::BadStop, "it has ended by itself");
        } else {
            self.process.signal(libc::SIGTERM);
        }
        let status = self.process.wait_at_most(self.plan.deadline).map(|ended| ended.status);
        if !status.is_some_and(|status| status.success()) || self.path("control").exists() {
            self.find(Verdict::BadStop, format!("the status is {status:?}, or the control socket is left"));
        }
        log::judge(&self);
        self.verdicts.into_inner().unwrap()
    }
}
