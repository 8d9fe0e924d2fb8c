//! A node that serves rooms, and is driven by Lua from the test.

use std::net::SocketAddr;

use serde_json::Value;
use skyloom_netcode::replay::Replay;

use crate::link::Transport;
use crate::player::Player;
use crate::support::client::http;
use crate::support::{Folder, Process, ROOT, await_some};

pub const TRANSPORTS: [Transport; 3] = [Transport::Tcp, Transport::Websocket, Transport::Udp];

pub struct Server {
    pub process: Process,
    pub folder: Folder,
    control: u16,
    ports: Value,
}

#[derive(Clone, Copy)]
pub struct Room<'a> {
    server: &'a Server,
    number: u64,
}

impl Server {
    pub fn start(options: &str) -> Server {
        let config = format!(
            "lua_path = '{ROOT}/tests/lockstep/?.lua' luaservice = lua_path start = 'host' thread = 2
            metrics = '127.0.0.1:0'"
        );
        let folder = Folder::new().with("config.lua", config);
        let process = folder.start();
        let control = process.await_output(r"control on port (\d+)\n").parse().unwrap();
        let mut server = Server { process, folder, control, ports: Value::Null };
        let any = "'127.0.0.1:0'";
        server.ports =
            server.run(&format!("return lockstep.listen {{ tcp = {any}, websocket = {any}, udp = {any}, {options} }}"));
        server
    }

    pub fn try_run(&self, code: &str) -> Result<Value, String> {
        let (status, body) = await_some("the node answers", || http(self.control, "POST /", code));
        if status == 200 { Ok(serde_json::from_str(&body).unwrap()) } else { Err(body) }
    }

    #[track_caller]
    pub fn run(&self, code: &str) -> Value {
        self.try_run(code).unwrap()
    }

    pub fn address(&self, transport: Transport) -> SocketAddr {
        let port = self.ports[format!("{transport:?}_port").to_lowercase()].as_u64().unwrap();
        ([127, 0, 0, 1], port as u16).into()
    }

    /// Unless the options say otherwise it has two slots, runs at 60 Hz, and is patient with a busy machine.
    #[track_caller]
    pub fn open(&self, options: &str) -> Room<'_> {
        let defaults = "players = 2, rate_hz = 60, timeout_ms = 20000, max_step_ms = 20000";
        Room { server: self, number: self.run(&format!("return open {{ {defaults}, {options} }}")).as_u64().unwrap() }
    }

    pub fn replay(&self, path: &str) -> Replay {
        Replay::parse(&std::fs::read(self.folder.path().join(path)).unwrap()).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let output = self.process.output();
        if std::thread::panicking() {
            return eprintln!("{output}");
        }
        let causes = ["on_frame has failed", "in an endless loop at", "in a coroutine that was resumed"];
        let expected: usize = causes.iter().map(|cause| output.matches(cause).count()).sum();
        assert!(output.matches("stack traceback").count() <= expected, "{output}");
    }
}

impl Room<'_> {
    #[track_caller]
    pub fn call(self, method: &str) -> Value {
        self.server.run(&format!("return rooms[{}]:{method}", self.number))
    }

    /// Slot 0 is the spectators'.
    pub fn ticket(self, slot: u8) -> String {
        self.call(&if slot == 0 { "ticket()".into() } else { format!("ticket({slot})") }).as_str().unwrap().into()
    }

    /// Gives the player once it has been welcomed.
    #[track_caller]
    pub fn join(self, slot: u8, transport: Transport) -> Player {
        let player = Player::start(transport, self.server.address(transport), &self.ticket(slot));
        player.await_that("it is welcomed", |seen| seen.start.is_some());
        player
    }

    pub fn join_two(self) -> [Player; 2] {
        [self.join(1, Transport::Tcp), self.join(2, Transport::Tcp)]
    }

    /// The arguments of each call of that callback so far.
    pub fn heard(self, name: &str) -> Vec<Vec<Value>> {
        let calls: Vec<Vec<Value>> =
            serde_json::from_value(self.server.run(&format!("return heard[{}]", self.number))).unwrap();
        calls.into_iter().filter(|call| call[0] == name).map(|call| call[1..].to_vec()).collect()
    }

    /// The arguments of its first call.
    #[track_caller]
    pub fn await_heard(self, name: &str) -> Vec<Value> {
        await_some(&format!("on_{name} is called"), || self.heard(name).into_iter().next())
    }

    #[track_caller]
    pub fn await_phase(self, phase: &str) -> Value {
        await_some(&format!("the room is {phase}"), || Some(self.call("status()")).filter(|now| now["phase"] == phase))
    }
}
