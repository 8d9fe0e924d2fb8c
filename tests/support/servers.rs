//! Real database servers, on loopback and in temporary folders.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::client::{connect, http};
use super::ports::reserved_port;
use super::programs::copies_of;
use super::{Folder, PATIENCE, Process, eventually, output_of};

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
        let is_mariadb =
            |path: &Path| output_of(Command::new(path).args(["--no-defaults", "--version"])).contains("MariaDB");
        copies_of(self.program()).into_iter().find(|path| !(self == Engine::MySql && is_mariadb(path)))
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
        Server::start_with(engine, &[])
    }

    pub fn start_with(engine: Engine, options: &[&str]) -> Option<Server> {
        let program = engine.find()?;
        let data = Folder::new().with("accounts.sql", ACCOUNTS);
        match engine {
            Engine::MariaDb => _ = output_of(&mut sql_command(engine, Path::new("mariadb-install-db"), &data)),
            Engine::MySql => _ = output_of(sql_command(engine, &program, &data).arg("--initialize-insecure")),
            Engine::Redis | Engine::Mongo => {}
            Engine::Etcd => unreachable!("start_etcd starts it"),
        }
        let port = reserved_port();
        let mut command = serving_command(engine, &program, port, &data);
        command.args(options);
        let server = Server::spawn(engine, command, port, data);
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
        self.process.wait_within(PATIENCE);
    }

    /// Starts it again after `kill`, on the same port.
    pub fn revive(&mut self) {
        self.process = Process::spawn(&mut self.command);
        self.await_ready();
    }

    fn await_ready(&self) {
        let is_ready = eventually(4 * PATIENCE, || {
            if self.engine == Engine::Etcd {
                return http(self.port, "GET /health", "").filter(|(status, _)| *status == 200).map(drop);
            }
            let mut probe = connect(self.port).ok()?;
            // An SQL server listens well before it greets.
            if self.engine.is_sql() { probe.read_exact(&mut [0]).ok() } else { Some(()) }
        });
        assert!(is_ready.is_some(), "{:?} did not start:\n{}", self.engine, self.process.output());
    }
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
