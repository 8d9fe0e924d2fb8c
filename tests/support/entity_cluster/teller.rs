//! A connection to the `teller.lua` of `fixtures/bank`, which runs each line as Lua.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::support::client::connect;

#[derive(Debug, PartialEq)]
pub enum Answer {
    Returned(String),
    Raised(String),
    /// The line has not run.
    Stopping,
    /// The node is not there, or went before it answered.
    Silence,
}

pub struct Teller(BufReader<TcpStream>);

impl Teller {
    pub fn connect(port: u16) -> Option<Teller> {
        Some(Teller(BufReader::new(connect(port).ok()?)))
    }

    pub fn ask(&mut self, lua: &str, patience: Duration) -> Answer {
        self.0.get_ref().set_read_timeout(Some(patience)).unwrap();
        let (request, mut line) = (lua.replace('\n', " ") + "\n", String::new());
        _ = self.0.get_mut().write_all(request.as_bytes()).and_then(|()| self.0.read_line(&mut line));
        match line.strip_suffix('\n').map(|line| line.split_once(' ').unwrap_or((line, ""))) {
            Some(("ok", results)) => Answer::Returned(results.into()),
            Some(("error", text)) => Answer::Raised(text.into()),
            Some(_) => Answer::Stopping,
            None => Answer::Silence,
        }
    }
}
