//! A node that runs the game in `fixtures/bank`.

use std::thread;
use std::time::Duration;

use super::{Answer, Teller};
use crate::support::client::http;
use crate::support::ports::reserved_port;
use crate::support::{Folder, PATIENCE, Process, ROOT, eventually};

pub struct Node {
    pub process: Process,
    pub teller_port: u16,
    readiness_port: u16,
    pub folder: Folder,
}

impl Node {
    /// `config` is added to the game's. It does not wait for the node.
    pub fn start(folder: Folder, config: &str) -> Node {
        let (teller_port, readiness_port) = (reserved_port(), reserved_port());
        let config = format!(
            "local bank = '{ROOT}/tests/fixtures/bank/'
            thread = 2 entities = 'account' start = 'teller' lua_path = bank .. '?.lua' luaservice = lua_path
            teller_port = {teller_port} readiness = '127.0.0.1:{readiness_port}'
            {config}"
        );
        let folder = folder.with("config.lua", config);
        Node { process: folder.start(), teller_port, readiness_port, folder }
    }

    /// Sends a signal, and waits for the end.
    pub fn end(&mut self, signal: i32) {
        self.process.signal(signal);
        let ended = self.process.wait_within(2 * PATIENCE);
        assert!(signal == libc::SIGKILL || ended.status.success(), "{}", ended.output);
        ended.expect_no("its share of stop_ms");
        assert_no_lua_error(&ended.output);
    }

    /// Starts it again after `end`, with the same addresses.
    pub fn revive(&mut self) {
        self.process = self.folder.start();
    }

    pub fn ask(&self, lua: &str) -> Answer {
        let teller = eventually(PATIENCE, || Teller::connect(self.teller_port));
        teller.map_or(Answer::Silence, |mut teller| teller.ask(lua, 2 * PATIENCE))
    }

    /// Gives the results of the Lua, with spaces between them.
    #[track_caller]
    pub fn run(&self, lua: &str) -> String {
        match self.ask(lua) {
            Answer::Returned(results) => results,
            other => panic!("{lua}\ngave {other:?}"),
        }
    }

    #[track_caller]
    pub fn await_result(&self, lua: &str, expected: &str) {
        await_that(&format!("{lua} gives {expected}"), || self.ask(lua) == Answer::Returned(expected.into()));
    }

    /// Queries the store. `numbers` is a Lua expression list, in which `...` is a row.
    #[track_caller]
    pub fn rows<const WIDTH: usize>(&self, sql: &str, numbers: &str) -> Vec<[i64; WIDTH]> {
        let dump = self.run(&format!("return dump([[{sql}]], function(...) return {numbers} end)"));
        let parse = |row: &str| row.split(' ').map(|number| number.parse().unwrap()).collect::<Vec<_>>();
        dump.split_terminator(';').map(|row| parse(row).try_into().unwrap()).collect()
    }

    pub fn get(&self, path: &str) -> Option<(u16, String)> {
        http(self.readiness_port, &format!("GET {path}"), "")
    }

    pub fn is_ready(&self) -> bool {
        self.get("/ready").is_some_and(|(status, _)| status == 200)
    }

    #[track_caller]
    pub fn await_ready(&self) {
        await_that("the node is ready", || self.is_ready());
    }

    #[track_caller]
    pub fn await_unready(&self, reason: &str) {
        let has_reason = |(status, body): (u16, String)| status == 503 && body.contains(reason);
        await_that(&format!("the node is not ready, as {reason}"), || self.get("/ready").is_some_and(has_reason));
    }

    #[track_caller]
    pub fn shards(&self) -> usize {
        self.run("return entity.status().shards").parse().unwrap()
    }

    /// The first id from `least` on whose account this node runs.
    #[track_caller]
    pub fn own_account(&self, least: u32) -> String {
        self.run(&format!(
            "for id = {least}, {least} + 9999 do
              if account(id):node() == skynet.getenv 'entity_address' then return id end
            end
            error 'it runs none'"
        ))
    }

    pub fn print_log(&self) {
        let output = self.process.output();
        let lines: Vec<_> = output.lines().filter(|line| !line.contains("] LAUNCH ")).collect();
        eprintln!("-- the node of {}:\n{}", self.teller_port, lines[lines.len().saturating_sub(40)..].join("\n"));
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if thread::panicking() { self.print_log() } else { assert_no_lua_error(&self.process.output()) }
    }
}

fn assert_no_lua_error(output: &str) {
    assert!(!output.contains("stack traceback"), "{output}");
}

/// It outlasts a failover, and looks seldom, since each look costs the nodes a connection.
#[track_caller]
pub fn await_that(what: &str, mut holds: impl FnMut() -> bool) {
    let look = || {
        let is_so = holds();
        thread::sleep(Duration::from_millis(if is_so { 0 } else { 45 }));
        is_so.then_some(())
    };
    assert!(eventually(3 * PATIENCE, look).is_some(), "it never came true that {what}");
}
