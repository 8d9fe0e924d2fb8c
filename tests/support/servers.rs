//! Real database servers, on loopback and in temporary folders.

use std::env;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{Folder, PATIENCE, Process, eventually};

/// The SQL ones have the database `game`, and the users `game` and `admin`, whose password is `secret`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Engine {
    Redis,
    MariaDb,
    MySql,
    Mongo,
    Etcd,
}

impl Engine {
    pub fn program(self) -> &'static str {
        match self {
            Engine::Redis => "redis-server",
            Engine::MariaDb => "mariadbd",
            Engine::MySql => "mysqld",
            Engine::Mongo => "mongod",
            Engine::Etcd => "etcd",
        }
    }

    fn find(self) -> Option<PathBuf> {
        // MariaDB answers to MySQL's name too.
        let is_mariadb = |path: &Path| {
            let version = Command::new(path).args(["--no-defaults", "--version"]).output().unwrap();
            String::from_utf8_lossy(&version.stdout).contains("MariaDB")
        };
        env::split_paths(&env::var_os("PATH")?)
            .map(|folder| folder.join(self.program()))
            .find(|path| path.is_file() && !(self == Engine::MySql && is_mariadb(path)))
    }

    fn is_sql(self) -> bool {
        matches!(self, Engine::MariaDb | Engine::MySql)
    }
}

/// It is killed, and its data removed, when this is dropped.
pub struct Server {
    process: Process,
    pub port: u16,
    data: Folder,
    engine: Engine,
    command: Command,
}

const ACCOUNTS: &str = "CREATE DATABASE IF NOT EXISTS game;
CREATE USER IF NOT EXISTS 'game'@'127.0.0.1' IDENTIFIED BY 'secret';
GRANT ALL ON game.* TO 'game'@'127.0.0.1';
CREATE USER IF NOT EXISTS 'admin'@'127.0.0.1' IDENTIFIED BY 'secret';
GRANT ALL ON *.* TO 'admin'@'127.0.0.1' WITH GRANT OPTION;
";
const SQL_OPTIONS: [&str; 3] = ["--no-defaults", "--skip-name-resolve", "--max-allowed-packet=64M"];
const MARIADB_OPTIONS: [&str; 1] = ["--innodb-log-file-size=16M"];
/// The X plugin would listen on all interfaces.
const MYSQL_OPTIONS: [&str; 3] = ["--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF"];

impl Server {
    /// Gives nothing if the engine is not installed.
    pub fn start(engine: Engine) -> Option<Server> {
        let program = engine.find()?;
        let data = Folder::new().with("accounts.sql", ACCOUNTS);
        match engine {
            Engine::MariaDb => run(&mut sql_command(engine, Path::new("mariadb-install-db"), &data)),
            Engine::MySql => run(sql_command(engine, &program, &data).arg("--initialize-insecure")),
            Engine::Redis | Engine::Mongo => {}
            Engine::Etcd => return Server::start_etcd(1)?.pop(),
        }
        let port = reserved_port();
        let server = Server::spawn(engine, serving_command(engine, &program, port, &data), port, data);
        server.await_ready();
        Some(server)
    }

    /// The members of one etcd cluster. Gives nothing if etcd is not installed.
    pub fn start_etcd(count: usize) -> Option<Vec<Server>> {
        let program = Engine::Etcd.find()?;
        let peers: Vec<_> = (0..count).map(|_| format!("http://127.0.0.1:{}", reserved_port())).collect();
        let members: Vec<_> = peers.iter().enumerate().map(|(name, url)| format!("{name}={url}")).collect();
        let spawn = |(name, peer): (usize, &String)| {
            let (data, port) = (Folder::new(), reserved_port());
            let mut command = serving_command(Engine::Etcd, &program, port, &data);
            command.args(["--name", &name.to_string(), "--initial-cluster", &members.join(",")]);
            command.args(["--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer]);
            Server::spawn(Engine::Etcd, command, port, data)
        };
        let servers: Vec<_> = peers.iter().enumerate().map(spawn).collect();
        servers.iter().for_each(Server::await_ready);
        Some(servers)
    }

    fn spawn(engine: Engine, mut command: Command, port: u16, data: Folder) -> Server {
        Server { process: Process::spawn(&mut command), port, data, engine, command }
    }

    pub fn signal(&self, signal: i32) {
        self.process.signal(signal);
    }

    /// Ends it as a crash would, and keeps its data.
    pub fn kill(&mut self) {
        self.process.signal(libc::SIGKILL);
        self.process.wait_at_most(PATIENCE).unwrap();
    }

    /// Starts it again after `kill`, on the same port.
    pub fn revive(&mut self) {
        self.process = Process::spawn(&mut self.command);
        self.await_ready();
    }

    fn await_ready(&self) {
        let is_ready = eventually(2 * PATIENCE, || {
            if self.engine == Engine::Etcd {
                return http(self.port, "GET /health", "").filter(|(status, _)| *status == 200).map(drop);
            }
            let mut probe = TcpStream::connect(("127.0.0.1", self.port)).ok()?;
            probe.set_read_timeout(Some(PATIENCE)).unwrap();
            // An SQL server listens well before it greets.
            if self.engine.is_sql() { probe.read_exact(&mut [0]).ok() } else { Some(()) }
        });
        assert!(is_ready.is_some(), "{:?} did not start:\n{}", self.engine, self.process.output());
    }
}

/// Sends a request such as `GET /health` to a port on loopback, and gives the status and the body if it is answered.
pub fn http(port: u16, request: &str, body: &str) -> Option<(u16, String)> {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).ok()?;
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let text = format!("{request} HTTP/1.0\r\nHost: 127.0.0.1\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(text.as_bytes()).ok()?;
    let mut response = String::new();
    stream.read_to_string(&mut response).ok()?;
    let (head, body) = response.split_once("\r\n\r\n")?;
    Some((head.split(' ').nth(1)?.parse().ok()?, body.to_owned()))
}

/// A port that the OS gives nobody else for as long as this process lives, so that a server can leave it and come back.
/// A connection that is never closed holds it, which does not hinder a listener with `SO_REUSEADDR`.
pub fn reserved_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::mem::forget((TcpStream::connect(address).unwrap(), listener.accept().unwrap()));
    address.port()
}

/// A port that nothing here takes before its user binds it: it is below those that the system gives to other sockets,
/// above the MMO test's, and each is handed out in turn.
pub fn free_port() -> u16 {
    const PORTS: std::ops::Range<u32> = 30_100..32_768;
    static TURN: AtomicU32 = AtomicU32::new(0);
    let next = || PORTS.start + (std::process::id() + TURN.fetch_add(1, Relaxed)) % (PORTS.end - PORTS.start);
    let mut ports = std::iter::repeat_with(|| next() as u16).take(PORTS.len());
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).expect("a free port")
}

fn run(command: &mut Command) {
    let done = command.output().unwrap();
    assert!(done.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&done.stderr));
}

fn sql_command(engine: Engine, program: &Path, data: &Folder) -> Command {
    let mut command = Command::new(program);
    command.args(SQL_OPTIONS).args(if engine == Engine::MySql { &MYSQL_OPTIONS[..] } else { &MARIADB_OPTIONS });
    command.arg(format!("--datadir={}/db", data.path().display()));
    if rustix::process::geteuid().is_root() {
        command.arg("--user=root");
    }
    command
}

fn serving_command(engine: Engine, program: &Path, port: u16, data: &Folder) -> Command {
    let folder = data.path().display();
    let mut command = if engine.is_sql() { sql_command(engine, program, data) } else { Command::new(program) };
    match engine {
        Engine::Redis => command.args(["--bind", "127.0.0.1", "--save", "", "--dir"]).arg(data.path()),
        Engine::Mongo => command.args(["--bind_ip", "127.0.0.1", "--nounixsocket", "--dbpath"]).arg(data.path()),
        Engine::MariaDb | Engine::MySql => command
            .arg("--bind-address=127.0.0.1")
            .args([format!("--socket={folder}/socket"), format!("--init-file={folder}/accounts.sql")]),
        Engine::Etcd => {
            let url = format!("http://127.0.0.1:{port}");
            command.args(["--listen-client-urls", &url, "--advertise-client-urls", &url]);
            command.arg(format!("--data-dir={folder}/db"));
            return command;
        }
    };
    command.arg("--port").arg(port.to_string());
    command
}
